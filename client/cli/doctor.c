/* askq doctor: what is wrong, and how to fix it. */
#include "client/cli/commands.h"
#include "client/cli/home.h"
#include "client/cli/misfits.h"
#include "client/console/terminal.h"
#include "client/sources.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"

typedef struct {
    invocation *call;
    json_t *checks;
} examination;

static void print_check(const json_t *check)
{
    const char *level = field_text_or(check, "level", "error");
    bool fine = text_equal(level, "ok");
    style trouble = text_equal(level, "warning") ? STYLE_WARNING : STYLE_ERROR;
    say(stdout, fine ? STYLE_GOOD : trouble, "%-8s", level);
    say(stdout, STYLE_PLAIN, "%s: %s\n", field_text_or(check, "name", ""),
        field_text_or(check, "message", ""));
    if (!fine && field_text(check, "fix"))
        say(stdout, STYLE_BOLD, "%-8sFix: %s\n", "", field_text(check, "fix"));
    (void)fflush(stdout);
}

static void record(examination *self, const char *name, const char *level, const char *text,
                   const char *fix)
{
    json_t *check = json_pack("{s:s, s:s, s:s, s:s?}", "name", name, "level", level, "message",
                              text, "fix", text_equal(level, "ok") ? NULL : fix);
    if (text_equal(level, "error"))
        self->call->exit_status = EXIT_REFUSED;
    if (!self->call->json)
        print_check(check);
    json_array_append_new(self->checks, check);
}

static void check_redis(examination *self, const json_t *redis)
{
    static const struct {
        const char *field;
        const char *option;
        const char *wanted;
        const char *danger;
    } rules[] = {
        {"appendonly", "appendonly", "yes", "a restart of Redis can lose acknowledged runs"},
        {"appendfsync", "appendfsync", "always", "a power cut can lose acknowledged runs"},
        {"maxmemory_policy", "maxmemory-policy", "noeviction",
         "a full Redis may evict runs and keys"},
    };
    for (size_t index = 0; index < COUNT_OF(rules); index++) {
        const char *value = field_text(redis, rules[index].field);
        bool fine = text_equal(value, rules[index].wanted);
        AUTO_FREE char *text =
            text_format("%s is %s%s%s", rules[index].option, value ? value : "unknown",
                        fine ? "" : ": ", fine ? "" : rules[index].danger);
        AUTO_FREE char *fix = text_format("Set `%s %s` in Redis's configuration",
                                          rules[index].option, rules[index].wanted);
        record(self, "redis", fine ? "ok" : "warning", text, fix);
    }
}

static void check_room(examination *self, const json_t *status)
{
    if (field_flag(status, "store_full"))
        record(self, "storage", "error", field_text_or(status, "shortage", "Redis is full"),
               "Make room, or remove runs with `askq delete --older-than AGE` or `--all`");
    else
        record(self, "storage", "ok", "there is room for new runs", NULL);
}

static void check_result_store(examination *self, const char *location)
{
    if (!location || text_equal(location, "redis"))
        return;
    AUTO_MESSAGE message *reply = invocation_request(self->call, "store.probe", NULL);
    AUTO_FREE char *fine = text_format("%s can be written and read", location);
    record(self, "result store", reply ? "ok" : "error", reply ? fine : self->call->why.message,
           "Check ASKQ_RESULT_STORE, and its disk or the ASKQ_S3_ settings");
}

/* `source` is NULL for a role's own checks. */
static void probe(examination *self, const char *role, const char *source)
{
    AUTO_MESSAGE message *reply = invocation_request(
        self->call, "probe", json_pack("{s:s, s:s*}", "role", role, "name", source));
    AUTO_FREE char *subject = source ? text_format("database %s", source) : text_copy(role);
    if (!reply) {
        AUTO_FREE char *fix = text_format("Read the log of the %s", role);
        record(self, subject, "error", self->call->why.message, fix);
        return;
    }
    size_t index;
    json_t *check;
    json_array_foreach (field(reply->head, "checks"), index, check) {
        AUTO_FREE char *name = text_format("%s, %s", subject, field_text_or(check, "name", ""));
        record(self, name, field_text_or(check, "level", "error"),
               field_text_or(check, "message", ""), field_text(check, "fix"));
    }
}

static void check_notes(examination *self, const char *source)
{
    failure why;
    json_auto_t *misfits = misfits_find(self->call->broker, source, &why);
    AUTO_FREE char *name = text_format("database %s, notes", source);
    if (!misfits)
        record(self, name, "warning", why.message, "Mend the database's connection first");
    size_t index;
    json_t *misfit;
    json_array_foreach (misfits, index, misfit) {
        AUTO_FREE char *text = misfit_describe(misfit);
        AUTO_FREE char *fix = misfit_remedy(misfit, source);
        record(self, name, "warning", text, fix);
    }
}

static void probe_sources(examination *self)
{
    AUTO_MESSAGE message *reply = invocation_request(self->call, "source.list", NULL);
    if (!reply) {
        record(self, "databases", "error", self->call->why.message, "Try `askq db list`");
        return;
    }
    AUTO_SOURCES source_list sources = sources_of_reply(reply);
    if (sources.count == 0) {
        record(self, "databases", "warning", "there is none",
               "Add one with `askq db add NAME TARGET`");
    }
    for (size_t index = 0; index < sources.count; index++) {
        probe(self, "executor", sources.items[index].name);
        check_notes(self, sources.items[index].name);
    }
}

static bool has_workers(examination *self, const json_t *status, const char *role,
                        const char *level, const char *lost)
{
    size_t index;
    json_t *worker;
    json_array_foreach (field(status, "workers"), index, worker)
        if (text_equal(field_text(worker, "role"), role))
            return true;
    AUTO_FREE char *text = text_format("none is running, so %s", lost);
    AUTO_FREE char *fix = text_format("Start askq-%s, or let `askq up` start at least one", role);
    record(self, role, level, text, fix);
    return false;
}

static void check_processes(examination *self)
{
    json_auto_t *processes = setting_text("broker") ? NULL : home_processes();
    size_t index;
    json_t *entry;
    json_array_foreach (processes, index, entry) {
        if (field_text(entry, "problem")) {
            record(self, field_text_or(entry, "name", ""), "error", field_text(entry, "problem"),
                   "Mend that cause, then run `askq down` and `askq up`");
        }
    }
}

static void examine(examination *self)
{
    invocation *call = self->call;
    check_processes(self);
    AUTO_MESSAGE message *status = invocation_request(call, "status", NULL);
    if (!status) {
        bool silent = failure_is(&call->why, KIND_NO_BROKER);
        record(self, "broker", "error", call->why.message,
               silent ? "Run `askq up --detach`" : "Check ASKQ_KEY, and that Redis is running");
        call->exit_status = silent ? EXIT_NO_BROKER : EXIT_REFUSED;
        return;
    }
    record(self, "broker", "ok", "it answers", NULL);
    if (!field(status->head, "workers")) {
        record(self, "key", "warning", "the other checks are for the owner", "Use the owner's key");
        return;
    }
    check_redis(self, field(status->head, "redis"));
    check_room(self, status->head);
    check_result_store(self, field_text(status->head, "result_store"));
    if (field_flag(status->head, "store_full"))
        return; /* the other checks are tasks, and none starts now */
    if (has_workers(self, status->head, "planner", "warning", "questions wait"))
        probe(self, "planner", NULL);
    if (has_workers(self, status->head, "sandbox", "warning", "Python blocks wait"))
        probe(self, "sandbox", NULL);
    if (field(field(status->head, "queues"), "courier"))
        has_workers(self, status->head, "courier", "warning", "mail and webhooks wait");
    if (has_workers(self, status->head, "executor", "error", "no query runs"))
        probe_sources(self);
}

bool command_doctor(invocation *call)
{
    json_auto_t *checks = json_array();
    examine(&(examination){.call = call, .checks = checks});
    if (call->json) {
        json_auto_t *report =
            json_pack("{s:b, s:O}", "ok", call->exit_status == 0, "checks", checks);
        print_json(report);
    }
    return true;
}
