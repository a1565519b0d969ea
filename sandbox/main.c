/* askq-sandbox: the worker that runs Python blocks, each in a jail of its own. */
#include "common/json_pool.h"
#include "common/settings.h"
#include "sandbox/pool.h"
#include "sandbox/tasks.h"
#include <sysexits.h>

int main(int argc, char **argv)
{
    json_allocator_install();
    settings_start_program("askq-sandbox", FOR_SANDBOX, argc, argv);
    zloop_t *loop = worker_loop_new();
    failure why;
    pool *jails = pool_new(loop, &why);
    if (!jails) {
        (void)fprintf(stderr, "askq-sandbox: %s\n", why.message);
        zloop_destroy(&loop);
        return EX_CONFIG;
    }
    worker_role role = {
        .role = "sandbox",
        .abilities = (const char *const[]){ABILITY_LOCAL_VALUES, NULL},
        .slots = (int)setting_integer("sandbox_slots"),
        .start = sandbox_task_start,
        .cancel = sandbox_task_cancel,
        .context = jails,
    };
    int status = worker_run(loop, &role);
    pool_destroy(&jails);
    zloop_destroy(&loop);
    return status;
}
