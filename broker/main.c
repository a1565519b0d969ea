#include "broker/server/server.h"
#include "common/json_pool.h"
#include "common/settings.h"

int main(int argc, char **argv)
{
    json_pool_install();
    settings_start_program("askq-broker", FOR_BROKER, argc, argv);
    return server_run();
}
