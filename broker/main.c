#include "broker/server/results_command.h"
#include "broker/server/server.h"
#include "common/clock.h"
#include "common/json_pool.h"
#include "common/settings.h"

int main(int argc, char **argv)
{
    json_pool_install();
    if (is_results_command(argc, argv))
        return results_command(argc, argv);
    settings_start_program("askq-broker", FOR_BROKER, argc, argv);
    clock_prepare_zones();
    return server_run();
}
