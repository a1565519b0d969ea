/* askq db describe and askq db notes: what a model has written about tables and columns. */
#include "client/cli/commands.h"
#include "client/console/terminal.h"
#include "client/notes.h"
#include "common/json.h"

static void print_descriptions(const source_notes *notes)
{
    const char *table_name;
    json_t *entry;
    json_object_foreach (notes->descriptions, table_name, entry) {
        const char *text = notes_description(notes, table_name, NULL);
        say(stdout, STYLE_BOLD, "%s", table_name);
        say(stdout, STYLE_PLAIN, "  %s\n", text ? text : "");
        const char *column;
        json_t *value;
        json_object_foreach (field(entry, "columns"), column, value) {
            text = json_string_value(value);
            say(stdout, STYLE_PLAIN, "  %s: %s\n", column, text ? text : "");
        }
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

bool command_db_describe(invocation *call)
{
    const char *name = call->arguments[0];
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
        print_descriptions(&(source_notes){.descriptions = drafts});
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
    print_descriptions(&notes);
    printf("Described tables: %zu", json_object_size(notes.descriptions));
    for (note_list list = 0; list < NOTES_LISTS; list++)
        printf(", %s: %zu", note_list_name(list), json_array_size(notes_items(&notes, list)));
    putchar('\n');
    return true;
}
