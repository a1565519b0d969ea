#include "client/cli/up/readiness.h"
#include "client/cli/home.h"
#include "client/cli/up/llama.h"
#include "client/cli/up/supervisor.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"

enum {
    CHECK_EVERY_MS = 20,
    FAILED_STARTS_MAX = 2,
    START_PATIENCE_MS = 180000,
    OUTSIDE_REDIS_PATIENCE_MS = 10000,
};

connection *connect_as_owner(failure *why)
{
    AUTO_FREE char *home = settings_home_path("");
    AUTO_FREE char *endpoint = link_local_endpoint(home);
    AUTO_FREE char *key = home_read_line("owner.key");
    broker_link *link = link_new(endpoint, NULL, why);
    return link ? connection_new(&link, key) : NULL;
}

bool status_has_worker(const message *status, pid_t pid)
{
    size_t index;
    json_t *worker;
    json_array_foreach (field(status->head, "workers"), index, worker)
        if (field_integer(worker, "pid", -1) == pid)
            return true;
    return false;
}

static bool is_ready(const lineup *system, const process *member, const message *status)
{
    if (member->abandoned)
        return true;
    if (member->role)
        return status_has_worker(status, member->pid);
    if (text_equal(member->name, "gateway")) {
        AUTO_FREE char *url = home_read_line("run/gateway.url");
        return url != NULL;
    }
    return !text_equal(member->name, "llama") || llama_is_ready(system->model_port);
}

/* False says in *why what is still missing. */
static bool all_ready(const lineup *system, const message *status, failure *why)
{
    if (!reply_accepted(status, why))
        return false;
    for (size_t index = 0; index < system->count; index++) {
        if (!is_ready(system, &system->members[index], status)) {
            const char *name = system->members[index].name;
            return fail(why, KIND_INVALID_REQUEST, "%s is not ready; see logs/%s.log in the home",
                        name, name);
        }
    }
    return true;
}

static bool check_starts(lineup *system, failure *why)
{
    for (size_t index = 0; index < system->count; index++) {
        process *member = &system->members[index];
        bool failing = member->quick_failures >= FAILED_STARTS_MAX;
        /* Queries and saved plans need no model. */
        member->abandoned |= failing && text_equal(member->name, "llama");
        if (member->abandoned ? member->essential : failing) {
            AUTO_FREE char *words = process_last_words(member);
            return fail(why, KIND_INVALID_REQUEST, "%s cannot start: %s", member->name, words);
        }
    }
    return true;
}

/* A private Redis may be loading a large log. Another is either there or misnamed. */
static bool out_of_patience(const failure *missing, int64_t waited_ms)
{
    bool outside_redis_fails = setting_text("redis_url") && failure_is(missing, KIND_OVERLOADED);
    return failure_is(missing, KIND_UNAUTHORIZED) ||
           waited_ms > (outside_redis_fails ? OUTSIDE_REDIS_PATIENCE_MS : START_PATIENCE_MS);
}

bool await_readiness(lineup *system, failure *why)
{
    __attribute__((cleanup(connection_destroy))) connection *broker = connect_as_owner(why);
    int64_t started_ms = clock_monotonic_ms();
    failure missing = {.kind = KIND_NO_BROKER, .message = "the broker does not answer"};
    for (bool asked = false; broker;) {
        if (!supervisor_step(system, CHECK_EVERY_MS))
            return fail(why, KIND_CANCELLED, "stopped before it was ready");
        if (!check_starts(system, why))
            return false;
        if (!asked) {
            message *request = message_new("status");
            connection_send(broker, &request);
        }
        AUTO_MESSAGE message *status = connection_receive(broker, 0);
        asked = !status;
        if (status && all_ready(system, status, &missing)) {
            system->ready = true;
            return true;
        }
        if (out_of_patience(&missing, clock_monotonic_ms() - started_ms))
            return fail(why, missing.kind, "askq did not start: %s", missing.message);
    }
    return false;
}
