/* askq-executor: guards and runs queries, and reads schemas. */
#include "common/json_pool.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/check_command.h"
#include "executor/pool.h"
#include "proto/ability.h"
#include "proto/dialect.h"

static int serve(nursery *forker, const fernet *keys)
{
    int slot_count = (int)setting_integer("executor_slots");
    zloop_t *loop = worker_loop_new();
    pool *slots = pool_new(loop, forker, keys, (size_t)slot_count);
    AUTO_FREE const char **abilities = memory_new(dialect_count() + 3, sizeof *abilities);
    for (size_t i = 0; i < dialect_count(); i++)
        abilities[i] = dialect_at(i)->name;
    abilities[dialect_count()] = ABILITY_GRANTS;
    abilities[dialect_count() + 1] = ABILITY_PARAMS;
    worker_role role = {.role = "executor",
                        .abilities = abilities,
                        .slots = slot_count,
                        .start = pool_start_task,
                        .cancel = pool_cancel_task,
                        .context = slots};
    int status = worker_run(loop, &role);
    pool_destroy(&slots);
    zloop_destroy(&loop);
    return status;
}

int main(int argc, char **argv)
{
    json_pool_install();
    if (argc > 1 && text_equal(argv[1], "check"))
        return check_command(argc - 1, argv + 1);

    settings_start_program("askq-executor", FOR_EXECUTOR, argc, argv);
    failure why;
    nursery forker;
    if (!nursery_start(&forker, &why)) {
        log_write(LEVEL_ERROR, NULL, "%s", why.message);
        return 1;
    }
    fernet *keys = fernet_new(setting_text("fernet_keys"), &why);
    if (!keys)
        log_write(LEVEL_ERROR, NULL, "%s", why.message);
    int status = keys ? serve(&forker, keys) : 2;
    fernet_destroy(&keys);
    nursery_stop(&forker);
    return status;
}
