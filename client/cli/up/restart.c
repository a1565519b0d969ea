/* askq restart and askq rotate-key: changes to a local system while it serves. */
#include "client/cli/commands.h"
#include "client/cli/home.h"
#include "client/cli/up/readiness.h"
#include "client/console/terminal.h"
#include "client/sources.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "proto/dialect.h"
#include <signal.h>
#include <string.h>

enum { CHECK_EVERY_MS = 50, RETURN_PATIENCE_MS = 120000, KEYS_MAX_BYTES = 1 << 16 };

/* The new entry of `name` in home_processes, or NULL. */
static json_t *process_named(const char *name)
{
    json_auto_t *processes = home_processes();
    size_t index;
    json_t *entry;
    json_array_foreach (processes, index, entry)
        if (text_equal(field_text(entry, "name"), name))
            return json_incref(entry);
    return NULL;
}

static bool is_serving(invocation *call, const json_t *entry)
{
    AUTO_MESSAGE message *status = invocation_request(call, "status", NULL);
    pid_t pid = (pid_t)field_integer(entry, "pid", 0);
    if (text_equal(field_text(entry, "name"), "gateway")) {
        AUTO_FREE char *url = home_read_line("run/gateway.url");
        return url != NULL;
    }
    return status && (!field(entry, "role") || status_has_worker(status, pid));
}

/* SIGTERM drains the process, and the supervisor then starts whatever program is installed. */
static bool restart_one(invocation *call, const char *name)
{
    json_auto_t *before = process_named(name);
    pid_t old_pid = (pid_t)field_integer(before, "pid", 0);
    if (old_pid <= 0)
        return true;
    if (text_equal(name, "gateway"))
        home_remove("run/gateway.url");
    kill(old_pid, SIGTERM);
    for (int64_t deadline_ms = clock_monotonic_ms() + RETURN_PATIENCE_MS;
         clock_monotonic_ms() < deadline_ms;) {
        (void)connection_receive(call->broker, CHECK_EVERY_MS);
        json_auto_t *now = process_named(name);
        if (!now || field(now, "problem")) {
            return fail(&call->why, KIND_INVALID_REQUEST, "%s did not come back: %s", name,
                        field_text_or(now, "problem", "askq was stopped"));
        }
        int64_t pid = field_integer(now, "pid", 0);
        if (pid > 0 && pid != old_pid && is_serving(call, now)) {
            say(stderr, STYLE_PLAIN, "Restarted %s.\n", name);
            return true;
        }
    }
    return fail(&call->why, KIND_INVALID_REQUEST, "%s did not come back; see its log", name);
}

/* With no `part`, every program of askq's own. */
static bool is_chosen(const json_t *entry, const char *part)
{
    const char *name = field_text(entry, "name");
    return part ? text_equal(name, part) || text_equal(field_text(entry, "role"), part)
                : !text_in(name, NAMES("redis", "llama"));
}

static bool connect_locally(invocation *call)
{
    if (home_holder() <= 0) {
        return fail(&call->why, KIND_NO_BROKER,
                    "askq is not running in this home; start it with `askq up`");
    }
    call->broker = connect_as_owner(&call->why);
    return call->broker != NULL;
}

static bool restart_parts(invocation *call, const char *part)
{
    json_auto_t *processes = home_processes();
    bool found = false;
    size_t index;
    json_t *entry;
    json_array_foreach (processes, index, entry) {
        found |= is_chosen(entry, part);
        if (is_chosen(entry, part) && !restart_one(call, field_text(entry, "name")))
            return false;
    }
    return found || fail(&call->why, KIND_NOT_FOUND, "askq up runs no part named %s",
                         part ? part : "broker");
}

bool command_restart(invocation *call)
{
    return connect_locally(call) && restart_parts(call, call->arguments[0]);
}

/* Refreshing a source seals its password with the newest key. Returns how many failed. */
static size_t reseal_tenant(invocation *call, const char *tenant)
{
    AUTO_MESSAGE message *listing =
        invocation_request(call, "source.list", json_pack("{s:s}", "tenant", tenant));
    if (!listing) {
        say(stderr, STYLE_WARNING, "%s: %s\n", tenant, call->why.message);
        return 1;
    }
    size_t failures = 0;
    AUTO_SOURCES source_list sources = sources_of_reply(listing);
    for (size_t index = 0; index < sources.count; index++) {
        const char *name = sources.items[index].name;
        if (dialect_or_sql(sources.items[index].dialect)->is_file)
            continue;
        AUTO_MESSAGE message *reply = invocation_request(
            call, "source.refresh", json_pack("{s:s, s:s}", "tenant", tenant, "name", name));
        failures += reply == NULL;
        say(stderr, reply ? STYLE_PLAIN : STYLE_WARNING, "%s/%s: %s\n", tenant, name,
            reply ? "sealed with the new key" : call->why.message);
    }
    return failures;
}

/* A refresh that succeeds proves nothing: the executor that did it may have had only an old key. */
static size_t count_not_sealed_by(invocation *call, const char *tenant, const char *key_id)
{
    AUTO_MESSAGE message *listing = invocation_request(
        call, "source.list", json_pack("{s:s, s:b}", "tenant", tenant, "seals", true));
    size_t count = listing == NULL;
    size_t index;
    json_t *source;
    json_array_foreach (listing ? field(listing->head, "sources") : NULL, index, source) {
        if (text_in(field_text(source, "sealed_by"), NAMES("", key_id)))
            continue;
        count++;
        say(stderr, STYLE_WARNING, "%s/%s: still needs an old key\n", tenant,
            field_text_or(source, "name", ""));
    }
    return count;
}

/* Such an executor would not get the new key, and so could open no password afterwards. */
static bool check_executors_are_own(invocation *call)
{
    AUTO_MESSAGE message *status = invocation_request(call, "status", NULL);
    if (!status)
        return false;
    json_auto_t *processes = home_processes();
    size_t index;
    json_t *worker;
    json_array_foreach (field(status->head, "workers"), index, worker) {
        bool is_foreign = text_equal(field_text(worker, "role"), "executor");
        for (size_t i = 0; i < json_array_size(processes); i++)
            is_foreign &=
                !json_equal(field(json_array_get(processes, i), "pid"), field(worker, "pid"));
        if (is_foreign)
            return fail(&call->why, KIND_INVALID_REQUEST,
                        "nothing was changed: askq up did not start the executor %s:%lld, so it "
                        "would not get the new key. Put a new key first on every executor, restart "
                        "them, and refresh each database",
                        field_text_or(worker, "host", ""),
                        (long long)field_integer(worker, "pid", 0));
    }
    return true;
}

static bool reseal_everything(invocation *call, const char *key_id)
{
    AUTO_MESSAGE message *listing = invocation_request(call, "tenant.list", NULL);
    if (!listing)
        return false;
    size_t failures = 0;
    size_t index;
    json_t *tenant;
    json_array_foreach (field(listing->head, "tenants"), index, tenant)
        failures += reseal_tenant(call, field_text_or(tenant, "name", ""));
    json_array_foreach (field(listing->head, "tenants"), index, tenant)
        failures += count_not_sealed_by(call, field_text_or(tenant, "name", ""), key_id);
    return failures == 0 || fail(&call->why, KIND_EXECUTION_FAILED,
                                 "not every password was sealed again, so the old keys are kept. "
                                 "Rotate again once every database can be reached");
}

bool command_rotate_key(invocation *call)
{
    if (!connect_locally(call) || !settings_load(FOR_EXECUTOR, &call->why))
        return false;
    if (setting_text("fernet_keys")) {
        return fail(&call->why, KIND_INVALID_REQUEST,
                    "the keys come from ASKQ_FERNET_KEYS: put a new one first there, restart the "
                    "executors, and refresh each database");
    }
    if (!check_executors_are_own(call))
        return false;
    AUTO_FREE char *path = settings_home_path("fernet.key");
    AUTO_FREE char *newest = fernet_key_line();
    AUTO_BUFFER buffer all = {0};
    buffer_append_text(&all, newest);
    if (!file_read(path, KEYS_MAX_BYTES, &all, &call->why) ||
        !home_write("fernet.key", all.data, &call->why) || !restart_parts(call, "executor") ||
        !reseal_everything(call, digest_of(newest, strcspn(newest, "\n")).hex) ||
        !home_write("fernet.key", newest, &call->why))
        return false;
    say(stdout, STYLE_PLAIN, "The new key is in %s, and the old ones are gone.\n", path);
    return true;
}
