/* askq-planner: the worker that talks to models. */
#include "common/json_pool.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/context/index_cache.h"
#include "planner/context/today.h"
#include "planner/prompt.h"
#include "planner/provider/http.h"
#include "planner/provider/models.h"
#include "planner/tasks/tasks.h"
#include "planner/trace/export.h"
#include <sys/resource.h>

enum { SLOTS_MAX = 10000 };

static const job_kind task_kinds[] = {
    {.name = "plan", .body = verified_or_plan_task, .needs_source = true},
    {.name = "context", .body = context_task, .needs_source = true},
    {.name = "caption", .body = caption_task, .needs_source = true},
    {.name = "critique", .body = critique_task, .needs_source = true},
    {.name = "describe", .body = describe_task, .needs_source = true},
    {.name = "warm", .body = warm_task, .needs_source = true},
    {.name = "sift", .body = sift_task, .needs_source = true},
    {.name = "probe", .body = probe_task},
    {.name = "trace", .body = trace_task}, /* its source may have been removed */
};

static void start(task *started, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(task_kinds); i++) {
        if (text_equal(task_kind(started), task_kinds[i].name)) {
            job_start(started, &task_kinds[i]);
            return;
        }
    }
    failure why;
    fail(&why, KIND_INVALID_REQUEST, "This planner has no task \"%s\".", task_kind(started));
    task_fail(&started, &why);
}

static void cancel(task *cancelled, void *unused)
{
    (void)unused;
    job_cancel(cancelled);
}

/* Each call in flight holds a connection, and the usual soft limit is 1,024 descriptors. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv)
{
    json_allocator_install();
    settings_start_program("askq-planner", FOR_PLANNER, argc, argv);
    failure why;
    if (!prompts_load(setting_text("prompt_dir"), &why)) {
        log_write(LEVEL_ERROR, NULL, "%s", why.message);
        return 2;
    }
    raise_descriptor_limit();
    today_start();
    zloop_t *loop = worker_loop_new();
    fibers_start(loop);
    http_start(loop);
    models_load();
    if (!models_usable(&why))
        log_write(LEVEL_WARNING, NULL, "%s", why.message);

    int64_t slots = setting_integer("llm_concurrency");
    worker_role planner = {
        .role = "planner",
        .slots = slots < SLOTS_MAX ? (int)slots : SLOTS_MAX,
        .exports_traces = trace_export_start(),
        .abilities = (const char *const[]){ABILITY_WARM, ABILITY_PROBES, ABILITY_GRANTS,
                                           ABILITY_OTHERS, NULL},
        .start = start,
        .cancel = cancel,
    };
    int status = worker_run(loop, &planner);
    /* The worker has freed its tasks, so a job that would not stop in time must never resume. */
    if (jobs_unfinished() > 0)
        _exit(status);

    fibers_stop();
    trace_export_stop();
    http_stop();
    index_cache_clear();
    models_release();
    prompts_release();
    zloop_destroy(&loop);
    return status;
}
