/* The commands about runs that exist. */
#include "client/cli/answer.h"
#include "client/cli/commands.h"
#include "client/cli/figures.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "client/run_output.h"
#include "common/json.h"
#include <string.h>
#include <unistd.h>

enum { LISTED_RUNS = 50, PAGE_MAX = 500 };

bool command_get(invocation *call)
{
    if (!figures_check_chart(call))
        return false;
    json_t *fields = invocation_fields(call, "run", NAMES("step"));
    field_set_flag(fields, "download", field(call->flags, "csv") || field(call->flags, "xlsx"));
    ask_for_groups(call, fields);
    AUTO_MESSAGE message *reply = invocation_request(call, "get", fields);
    return reply && show_run(call, reply);
}

bool command_wait(invocation *call)
{
    if (!figures_check_chart(call))
        return false;
    return await_and_show_run(call, "wait", invocation_fields(call, "run", NO_NAMES));
}

bool command_artifact(invocation *call)
{
    const char *name = call->arguments[1];
    /* A picture's bytes would only garble a terminal. */
    const char *path =
        field_text_or(call->flags, "output", isatty(STDOUT_FILENO) ? basename(name) : "-");
    if (!figures_fetch(call, call->arguments[0], name, path))
        return false;
    if (strcmp(path, "-") != 0)
        say(stderr, STYLE_PLAIN, "Saved %s\n", path);
    return true;
}

static json_t *filter_from_flags(const invocation *call)
{
    json_t *filter = invocation_flags(call, NAMES("state", "db", "user", "search"));
    if (field(call->flags, "older_than"))
        field_set(filter, "older_than_s", field(call->flags, "older_than"));
    return filter;
}

/* For a request that changes one run and returns it. */
static bool change_run(invocation *call, const char *type)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, type, invocation_fields(call, "run", NO_NAMES));
    json_auto_t *run = reply ? run_to_json(reply, &call->why) : NULL;
    if (run && call->json) {
        print_json(run);
    } else if (run) {
        say(stdout, STYLE_PLAIN, "Run %s: %s\n", field_text_or(run, "id", ""),
            field_text_or(field(run, "error"), "kind", field_text_or(run, "state", "")));
    }
    return run != NULL;
}

bool command_cancel(invocation *call)
{
    json_auto_t *filter = filter_from_flags(call);
    bool filtered = json_object_size(filter) > 0 || field_flag(call->flags, "all");
    if (call->arguments[0] && !filtered)
        return change_run(call, "cancel");
    if (call->arguments[0] || !(filtered || call->names_tenant)) {
        return fail(&call->why, KIND_USAGE,
                    "name either a run, or the runs with --state, --db, --user, --tenant, "
                    "--older-than or --all");
    }
    AUTO_MESSAGE message *reply =
        invocation_request(call, "cancel", json_pack("{s:O}", "filter", filter));
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        printf("Cancelled runs: %lld\n", (long long)field_integer(reply->head, "cancelled", 0));
    return reply != NULL;
}

static bool delete_one(invocation *call)
{
    json_t *fields = invocation_fields(call, "run", NO_NAMES);
    field_set_integer(fields, "limit", 0);
    AUTO_MESSAGE message *reply = invocation_request(call, "get", fields);
    if (!reply)
        return false;
    const json_t *run = field(reply->head, "run");
    call->arguments[0] = field_text_or(run, "id", "");
    if (!invocation_change(call, "delete", invocation_fields(call, "run", NO_NAMES), "Deleted run"))
        return false;
    figures_discard(call->arguments[0]);
    return true;
}

static bool delete_matching(invocation *call, json_t *filter)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "delete", json_pack("{s:O}", "filter", filter));
    if (!reply)
        return false;
    size_t index;
    json_t *id;
    json_array_foreach (field(reply->head, "with_artifacts"), index, id)
        figures_discard(json_string_value(id));
    json_object_del(reply->head, "with_artifacts");
    if (call->json)
        print_reply(reply);
    else
        printf("Deleted runs: %lld\n", (long long)field_integer(reply->head, "deleted", 0));
    return true;
}

bool command_delete(invocation *call)
{
    json_auto_t *filter = filter_from_flags(call);
    bool filtered = json_object_size(filter) > 0 || field_flag(call->flags, "all");
    if (filtered == (call->arguments[0] != NULL))
        return fail(
            &call->why, KIND_USAGE,
            "name either a run, or the runs with --state, --db, --user, --older-than or --all");
    return filtered ? delete_matching(call, filter) : delete_one(call);
}

bool command_dead_retry(invocation *call)
{
    return change_run(call, "dead.retry");
}

static void print_runs(json_t *runs, bool more)
{
    size_t index;
    json_t *run;
    json_array_foreach (runs, index, run) {
        const char *created = field_text_or(run, "created_at", "");
        json_object_set_new(
            run, "created (UTC)",
            json_sprintf("%.10s %.8s", created, strlen(created) > 10 ? created + 11 : ""));
        if (!field(run, "question"))
            field_set(run, "question", field(run, "sql"));
        field_set(run, "error", field(field(run, "error"), "kind"));
    }
    print_records(runs, NAMES("id", "created (UTC)", "user", "db", "state", "error", "question"));
    if (more)
        say(stderr, STYLE_DIM, "There may be more: raise --limit, or give --limit 0 for all.\n");
}

static bool list_runs(invocation *call, const char *type)
{
    int64_t limit = field_integer(call->flags, "limit", LISTED_RUNS);
    json_auto_t *runs = json_array();
    json_auto_t *cursor = NULL;
    int64_t wanted = limit > 0 ? limit : INT64_MAX;
    do {
        json_t *fields = filter_from_flags(call);
        field_set_integer(fields, "limit", wanted < PAGE_MAX ? wanted : PAGE_MAX);
        field_set(fields, "cursor", cursor);
        AUTO_MESSAGE message *page = invocation_request(call, type, fields);
        if (!page)
            return false;
        json_array_extend(runs, field(page->head, "runs"));
        wanted -= (int64_t)json_array_size(field(page->head, "runs"));
        json_decref(cursor);
        cursor = json_incref(field(page->head, "next"));
    } while (cursor && wanted > 0);
    if (call->json) {
        json_auto_t *listing = json_pack("{s:O, s:O?}", "runs", runs, "next", cursor);
        print_json(listing);
    } else {
        print_runs(runs, cursor != NULL);
    }
    return true;
}

bool command_runs(invocation *call)
{
    return list_runs(call, "runs");
}

bool command_dead_list(invocation *call)
{
    return list_runs(call, "dead.list");
}
