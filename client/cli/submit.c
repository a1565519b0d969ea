/* The commands that start a run: ask, sql, run, replay and saved run. Also context, a dry ask. */
#include "client/cli/submit.h"
#include "client/cli/answer.h"
#include "client/cli/commands.h"
#include "client/cli/figures.h"
#include "client/cli/flags.h"
#include "client/console/terminal.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <float.h>
#include <string.h>

/* Takes `value`, which is the request's question, sql, plan or saved. */
static bool submit(invocation *call, const char *name, json_t *value)
{
    json_auto_t *request =
        invocation_flags(call, NAMES("db", "also", "mode", "candidates", "follow", "plan_only",
                                     "evidence", "options", "row_cap", "timeout", "deadline",
                                     "idempotency_key", "webhook", "params"));
    if (json_object_set_new(request, name, value) != 0)
        return false;
    if (field_flag(call->flags, "no_caption"))
        field_set_flag(request, "caption", false);
    json_t *fields = json_pack("{s:O}", "request", request);
    if (!field_flag(call->flags, "detach"))
        return await_and_show_run(call, "submit", fields);
    ask_for_groups(call, fields);
    AUTO_MESSAGE message *reply = invocation_request(call, "submit", fields);
    return reply && show_run(call, reply);
}

static bool check_limits(invocation *call)
{
    for (const char *const *name = NAMES("row-cap", "timeout", "deadline", "candidates"); *name;
         name++) {
        AUTO_FREE char *key = flag_key(*name);
        if (field_number(call->flags, key, 1) == 0)
            return fail(&call->why, KIND_USAGE, "--%s must be above 0", *name);
    }
    return true;
}

static bool can_submit(invocation *call)
{
    return check_limits(call) && invocation_database(call) && figures_check_chart(call);
}

/* Mending bad bytes would change what a query means. */
json_t *read_text_argument(const char *given, const char *kind_of_failure, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    if (!text_equal(given, "-"))
        buffer_append_text(&text, given);
    else if (!file_read_text("-", HEAD_MAX_BYTES, &text, why))
        return NULL;
    json_t *value =
        strlen(buffer_text(&text)) == text.size ? json_string(buffer_text(&text)) : NULL;
    if (!value)
        fail(why, kind_of_failure, "the text is not valid UTF-8, or holds a NUL byte");
    return value;
}

/* Turns each --option NAME=VALUE into a field of the flag `options`. */
static bool gather_options(invocation *call)
{
    json_auto_t *options = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (field(call->flags, "option"), index, item) {
        if (!flag_store_option(json_string_value(item), options, &call->why))
            return false;
        field_set(call->flags, "options", options);
    }
    return true;
}

json_t *read_assignments(invocation *call)
{
    json_auto_t *values = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (field(call->flags, "set"), index, item) {
        const char *text = json_string_value(item);
        AUTO_FREE char *name = text_copy_size(text, strcspn(text, "="));
        if (!text[strlen(name)] || field(values, name)) {
            fail(&call->why, KIND_USAGE, "--set takes NAME=VALUE, once for each name");
            return NULL;
        }
        field_set_text(values, name, text + strlen(name) + 1);
    }
    return json_incref(values);
}

/* With no declared types, a value is JSON if it can be, and else text. A fraction that a double
 * would round stays text, which a database reads exactly. */
static bool gather_params(invocation *call)
{
    json_auto_t *values = read_assignments(call);
    const char *name;
    json_t *value;
    json_object_foreach (values, name, value) {
        json_auto_t *typed = json_loads(json_string_value(value), JSON_DECODE_ANY, NULL);
        if (typed && !(json_is_real(typed) && json_string_length(value) > DBL_DIG + 1))
            json_object_set(values, name, typed);
        field_set(call->flags, "params", values);
    }
    return values != NULL;
}

/* Fetches an earlier run, whose database applies unless -d names another. */
static message *earlier_run(invocation *call, const char *id)
{
    message *reply = invocation_request(
        call, "get", json_pack("{s:o, s:i}", "run", json_text(id, strlen(id)), "limit", 0));
    if (reply && !field(call->flags, "db"))
        field_set(call->flags, "db", field(field(reply->head, "run"), "db"));
    return reply;
}

bool command_ask(invocation *call)
{
    const char *followed = field_text(call->flags, "follow");
    if (followed && !field(call->flags, "db")) {
        AUTO_MESSAGE message *earlier = earlier_run(call, followed);
        if (!earlier)
            return false;
    }
    return can_submit(call) && gather_options(call) &&
           submit(call, "question",
                  read_text_argument(call->arguments[0], KIND_INVALID_REQUEST, &call->why));
}

bool command_sql(invocation *call)
{
    return can_submit(call) && gather_params(call) &&
           submit(call, "sql",
                  read_text_argument(call->arguments[0], KIND_INVALID_SQL, &call->why));
}

json_t *read_plan(const char *path, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    if (!file_read_text(path, HEAD_MAX_BYTES, &text, why))
        return NULL;
    json_error_t error;
    json_auto_t *document = json_loadb(buffer_text(&text), text.size, 0, &error);
    if (!document) {
        fail(why, KIND_INVALID_PLAN, "the plan in %s is not JSON: %s, at line %d",
             text_equal(path, "-") ? "standard input" : path, error.text, error.line);
        return NULL;
    }
    /* A run that --json printed serves as well as its plan. */
    bool is_run = !field(document, "blocks") && field(document, "plan");
    return json_incref(is_run ? field(document, "plan") : document);
}

bool command_run(invocation *call)
{
    return can_submit(call) && gather_params(call) &&
           submit(call, "plan", read_plan(call->arguments[0], &call->why));
}

bool command_replay(invocation *call)
{
    AUTO_MESSAGE message *earlier = earlier_run(call, call->arguments[0]);
    if (!earlier || !can_submit(call) || !gather_params(call))
        return false;
    json_auto_t *params = json_object();
    json_object_update(params, field(field(earlier->head, "run"), "params"));
    json_object_update(params, field(call->flags, "params"));
    if (json_object_size(params) > 0)
        field_set(call->flags, "params", params);
    json_t *plan = field(field(earlier->head, "run"), "plan");
    return plan ? submit(call, "plan", json_incref(plan))
                : fail(&call->why, KIND_INVALID_REQUEST, "run %s has no plan to replay",
                       call->arguments[0]);
}

bool command_saved_run(invocation *call)
{
    const char *name = call->arguments[0];
    return check_limits(call) && figures_check_chart(call) &&
           json_object_set_new(call->flags, "params", read_assignments(call)) == 0 &&
           submit(call, "saved", json_text(name, strlen(name)));
}

bool command_context(invocation *call)
{
    if (field(call->flags, "also"))
        return fail(&call->why, KIND_USAGE,
                    "`askq context` takes one database; `askq ask --plan-only --mode debug` shows "
                    "the prompt for several");
    if (!invocation_database(call) || !gather_options(call))
        return false;
    json_t *fields = invocation_fields(call, "question", NAMES("evidence", "options"));
    field_set(fields, "name", field(call->flags, "db"));
    AUTO_MESSAGE message *reply = invocation_request(call, "context", fields);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        say(stdout, STYLE_PLAIN, "%s\n", field_text_or(reply->head, "prompt", ""));
    if (reply && !call->json)
        print_warnings(field(reply->head, "warnings"));
    return reply != NULL;
}
