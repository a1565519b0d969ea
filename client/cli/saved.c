/* askq saved: add, list, show, set and remove. submit.c runs one. */
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/cli/submit.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>

/* NAME:TYPE, then ? if it may be null, then =DEFAULT. */
static json_t *declaration_of(const char *text, failure *why)
{
    size_t head_size = strcspn(text, "=");
    const char *colon = memchr(text, ':', head_size);
    if (!colon) {
        fail(why, KIND_USAGE,
             "--param takes NAME:TYPE, such as country:text or \"since:date=last month\"");
        return NULL;
    }
    bool is_optional = text[head_size - 1] == '?';
    size_t type_size = head_size - (size_t)(colon + 1 - text) - is_optional;
    json_t *declared = json_pack("{so so sb}", "name", json_text(text, (size_t)(colon - text)),
                                 "type", json_text(colon + 1, type_size), "optional", is_optional);
    if (text[head_size])
        field_set_text(declared, "default", text + head_size + 1);
    return declared;
}

static bool add_declarations(invocation *call, json_t *fields)
{
    json_auto_t *all = json_array();
    size_t index;
    json_t *given;
    json_array_foreach (field(call->flags, "param"), index, given)
        if (json_array_append_new(all, declaration_of(json_string_value(given), &call->why)) != 0)
            return false;
    field_set(fields, "params", all);
    return true;
}

static bool add_subject(invocation *call, json_t *fields)
{
    const char *sql = field_text(call->flags, "sql");
    const char *plan_path = field_text(call->flags, "plan");
    if (!!sql + !!plan_path + !!field(call->flags, "from_run") != 1)
        return fail(&call->why, KIND_USAGE, "give one of --sql, --plan and --from-run");
    if (!sql && !plan_path)
        return true;
    return invocation_database(call) &&
           json_object_set_new(fields, sql ? "sql" : "plan",
                               sql ? read_text_argument(sql, KIND_INVALID_SQL, &call->why)
                                   : read_plan(plan_path, &call->why)) == 0;
}

bool command_saved_add(invocation *call)
{
    json_auto_t *fields = invocation_fields(
        call, "name",
        NAMES("db", "from_run", "description", "shared", "replace", "row_cap", "timeout"));
    return add_subject(call, fields) && add_declarations(call, fields) &&
           invocation_change(call, "saved.add", json_incref(fields), "Saved the question");
}

/* As --param takes them. */
static json_t *spelt_declarations(const json_t *question)
{
    json_t *spelt = json_array();
    size_t index;
    json_t *param;
    json_array_foreach (field(question, "params"), index, param) {
        AUTO_BUFFER buffer text = {0};
        buffer_printf(&text, "%s:%s%s%s", field_text_or(param, "name", ""),
                      field_text_or(param, "type", ""), field_flag(param, "optional") ? "?" : "",
                      field(param, "default") ? "=" : "");
        append_plain_value(&text, field(param, "default"));
        json_array_append_new(spelt, json_text(text.data, text.size));
    }
    return spelt;
}

static void say_if_broken(const json_t *question)
{
    if (field(question, "broken"))
        say(stderr, STYLE_WARNING, "%s is broken: %s\n", field_text_or(question, "name", ""),
            field_text_or(field(question, "broken"), "message", ""));
}

static void print_questions(json_t *questions)
{
    size_t index;
    json_t *question;
    json_array_foreach (questions, index, question)
        json_object_set_new(question, "params", spelt_declarations(question));
    print_records(questions, NAMES("name", "db", "params", "user", "shared", "description"));
    json_array_foreach (questions, index, question)
        say_if_broken(question);
}

bool command_saved_list(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "saved.list", invocation_flags(call, NAMES("db")));
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_questions(field(reply->head, "saved"));
    return reply != NULL;
}

static void print_question(json_t *question)
{
    json_auto_t *alone = json_pack("[O]", question);
    print_questions(alone);
    if (field(question, "sql"))
        say(stdout, STYLE_PLAIN, "\n%s\n", field_text_or(question, "sql", ""));
    size_t index;
    json_t *block;
    json_array_foreach (field(field(question, "plan"), "blocks"), index, block)
        say(stdout, STYLE_PLAIN, "\n%s\n",
            field_text_or(block, "sql", field_text_or(block, "code", "")));
}

bool command_saved_show(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "saved.show", invocation_fields(call, "name", NO_NAMES));
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_question(field(reply->head, "saved"));
    return reply != NULL;
}

bool command_saved_set(invocation *call)
{
    bool shared = field_flag(call->flags, "shared");
    if (shared == field_flag(call->flags, "private"))
        return fail(&call->why, KIND_USAGE, "give one of --shared and --private");
    json_t *fields = invocation_fields(call, "name", NO_NAMES);
    field_set_flag(fields, "shared", shared);
    return invocation_change(call, "saved.set", fields, shared ? "Shared" : "Stopped sharing");
}

bool command_saved_remove(invocation *call)
{
    return invocation_change(call, "saved.remove", invocation_fields(call, "name", NO_NAMES),
                             "Removed the saved question");
}
