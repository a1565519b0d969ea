/* askq-courier: sends finished runs by mail and to webhooks. */
#include "common/clock.h"
#include "common/log.h"
#include "common/settings.h"
#include "courier/job.h"
#include "courier/transfer.h"

int main(int argc, char **argv)
{
    settings_start_program("askq-courier", FOR_COURIER, argc, argv);
    clock_prepare_zones();
    zloop_t *loop = worker_loop_new();
    failure why;
    if (!transfers_start(loop, &why)) {
        log_write(LEVEL_ERROR, NULL, "%s", why.message);
        zloop_destroy(&loop);
        return 1;
    }
    worker_role courier = {.role = "courier",
                           .slots = (int)setting_integer("courier_slots"),
                           .start = job_start,
                           .cancel = job_cancel};
    int status = worker_run(loop, &courier);
    /* The worker has freed its tasks, so a transfer that would not stop must never report. */
    if (!transfers_stop())
        _exit(status);
    zloop_destroy(&loop);
    return status;
}
