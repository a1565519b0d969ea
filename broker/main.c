#include "broker/server/server.h"
#include "common/settings.h"

int main(int argc, char **argv)
{
    settings_start_program("askq-broker", FOR_BROKER, argc, argv);
    return server_run();
}
