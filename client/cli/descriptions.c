/* askq db describe and askq db notes: what a model has written about tables and columns. */
#include "client/cli/commands.h"
#include "client/cli/show/terminal.h"
#include "client/notes.h"
#include "common/json.h"

static void print_descriptions(json_t *descriptions)
{
    const char *table_name;
    json_t *entry;
    json_object_foreach (descriptions, table_name, entry) {
        say(stdout, STYLE_BOLD, "%s", table_name);
        say(stdout, STYLE_PLAIN, "  %s\n", field_text_or(entry, "text", ""));
        const char *column;
        json_t *text;
        json_object_foreach (field(entry, "columns"), column, text) {
            say(stdout, STYLE_PLAIN, "  %s: %s\n", column,
                json_is_string(text) ? json_string_value(text) : "");
        }
    }
}

static bool merge_drafts(json_t *notes, void *drafts, failure *why)
{
    (void)why;
    json_object_update_recursive(field(notes, "descriptions"), drafts);
    return true;
}

static bool forget_descriptions(json_t *notes, void *unused, failure *why)
{
    (void)unused;
    (void)why;
    json_object_clear(field(notes, "descriptions"));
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
        print_descriptions(drafts);
        say(stderr, STYLE_DIM,
            "Tables described: %zu. The drafts are stored; --forget removes them.\n",
            json_object_size(drafts));
    }
    return true;
}

bool command_db_notes(invocation *call)
{
    json_auto_t *notes =
        invocation_broker(call) ? notes_read(call->broker, call->arguments[0], &call->why) : NULL;
    if (notes && call->json) {
        print_json(notes);
    } else if (notes) {
        print_descriptions(field(notes, "descriptions"));
        printf("Described tables: %zu", json_object_size(field(notes, "descriptions")));
        for (const char *const *list = NAMES("hints", "glossary", "examples", "questions"); *list;
             list++)
            printf(", %s: %zu", *list, json_array_size(field(notes, *list)));
        putchar('\n');
    }
    return notes != NULL;
}
