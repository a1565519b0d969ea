/* askq db describe and askq db notes: what owners and models have written about tables and columns.
 */
#include "client/cli/commands.h"
#include "client/cli/teaching.h"
#include "client/console/terminal.h"
#include "common/json.h"

static void print_descriptions(json_t *by_table)
{
    const char *table_name;
    json_t *entry;
    json_object_foreach (by_table, table_name, entry) {
        say(stdout, STYLE_BOLD, "%s", table_name);
        say(stdout, STYLE_PLAIN, "  %s\n", field_text_or(entry, "text", ""));
        const char *column;
        json_t *value;
        json_object_foreach (field(entry, "columns"), column, value)
            say(stdout, STYLE_PLAIN, "  %s: %s\n", column,
                json_is_string(value) ? json_string_value(value) : "");
    }
}

static bool merge_drafts(source_notes *notes, void *drafts, failure *why)
{
    (void)why;
    notes_describe(notes, drafts);
    return true;
}

static bool forget_descriptions(source_notes *notes, void *unused, failure *why)
{
    (void)unused;
    (void)why;
    json_auto_t *none = json_object();
    notes_replace(notes, "descriptions", none);
    return true;
}

/* A draft of columns alone must not erase the table's stored text. */
static void drop_missing_texts(json_t *drafts)
{
    const char *table_name;
    json_t *entry;
    json_object_foreach (drafts, table_name, entry)
        if (!field(entry, "text"))
            json_object_del(entry, "text");
}

static bool set_description(invocation *call)
{
    json_t *subjects = field(call->flags, "set");
    const char *text = call->arguments[1];
    if (json_array_size(subjects) != 1 || !text || field(call->flags, "forget"))
        return fail(&call->why, KIND_USAGE, "write one description as --set TABLE[.COLUMN] TEXT");
    const char *subject = json_string_value(json_array_get(subjects, 0));
    json_auto_t *record = json_pack("{ss}", "table", subject);
    field_set_text(record, "text", text);
    edit_order order = {.source = call->arguments[0], .list = NOTES_DESCRIPTIONS};
    order.action = *text ? EDIT_ADD : EDIT_REMOVE;
    order.record = record;
    order.which = subject;
    return teaching_edit(call, order);
}

bool command_db_describe(invocation *call)
{
    const char *name = call->arguments[0];
    if (field(call->flags, "set") || call->arguments[1])
        return set_description(call);
    if (field_flag(call->flags, "forget")) {
        return invocation_broker(call) &&
               notes_update(call->broker, name, forget_descriptions, NULL, &call->why) &&
               command_db_notes(call);
    }
    AUTO_MESSAGE message *reply =
        invocation_request(call, "describe", invocation_fields(call, "name", NO_NAMES));
    if (!reply)
        return false;
    json_t *drafts = field(reply->head, "descriptions");
    drop_missing_texts(drafts);
    if (json_object_size(drafts) > 0 &&
        !notes_update(call->broker, name, merge_drafts, drafts, &call->why))
        return false;
    if (call->json) {
        print_reply(reply);
    } else {
        print_descriptions(drafts);
        say(stderr, STYLE_DIM,
            "Tables described: %zu. The drafts are stored; --forget removes them.\n",
            json_object_size(drafts));
    }
    return true;
}

bool command_db_notes(invocation *call)
{
    AUTO_NOTES source_notes notes = {0};
    if (!invocation_broker(call) ||
        !notes_read(call->broker, call->arguments[0], &notes, &call->why))
        return false;
    if (call->json) {
        print_json(notes.document);
        return true;
    }
    json_object_update_recursive(notes.descriptions, notes.owners_by_name);
    print_descriptions(notes.descriptions);
    printf("Described tables: %zu", json_object_size(notes.descriptions));
    for (note_list list = 0; list < NOTES_LISTS; list++)
        printf(", %s: %zu", note_list_name(list), json_array_size(notes_items(&notes, list)));
    putchar('\n');
    return true;
}
