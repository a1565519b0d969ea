/* askq hint, glossary, example and question: the lists in a database's notes. */
#include "client/cli/commands.h"
#include "client/cli/note_items.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "client/notes.h"
#include "client/records.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>

typedef struct {
    const char *word;
    note_list list;
    const char *const *headers; /* a CSV file names one of these; the first two name arguments */
    const char *const *shown;
    note_item_maker *make;
} note_kind;

static const note_kind kinds[] = {
    {"hint", NOTES_HINTS, NAMES("text", "hint", "table", "triggers"),
     NAMES("number", "text", "table", "triggers"), note_item_hint},
    {"glossary", NOTES_GLOSSARY, NAMES("term", "meaning"), NAMES("number", "term", "meaning"),
     note_item_term},
    {"example", NOTES_EXAMPLES, NAMES("question", "sql", "query"),
     NAMES("number", "question", "sql"), note_item_example},
    {"question", NOTES_QUESTIONS, NAMES("question", "text"), NAMES("number", "question"),
     note_item_question},
};

static const note_kind *kind_of(const invocation *call)
{
    const note_kind *kind = kinds;
    while (!command_is_in_group(call->command, kind->word))
        kind++;
    return kind;
}

typedef struct {
    note_list list;
    json_t *items;     /* to add */
    const char *which; /* to remove; NULL for all */
    size_t count;      /* added or removed */
} list_change;

static bool add_items(source_notes *notes, void *argument, failure *why)
{
    (void)why;
    list_change *change = argument;
    change->count = notes_add(notes, change->list, change->items);
    return true;
}

static bool apply(invocation *call, notes_change *how, list_change *change)
{
    const char *database = invocation_database(call);
    return database && invocation_broker(call) &&
           notes_update(call->broker, database, how, change, &call->why);
}

static bool store_items(invocation *call, json_t *items)
{
    list_change change = {.list = kind_of(call)->list, .items = items};
    if (!apply(call, add_items, &change))
        return false;
    size_t replaced = json_array_size(items) - change.count;
    printf(call->json ? "{\"added\":%zu,\"replaced\":%zu}\n" : "Added %zu, replaced %zu.\n",
           change.count, replaced);
    return true;
}

static bool fill_from_run(invocation *call, json_t *record)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "get", json_pack("{s:O}", "run", field(call->flags, "from_run")));
    if (!reply)
        return false;
    const json_t *run = field(reply->head, "run");
    if (!text_equal(field_text(run, "state"), "success")) {
        return fail(&call->why, KIND_INVALID_REQUEST,
                    "only a run that succeeded can be an example");
    }
    fields_copy(record, run, NAMES("question", "plan"));
    if (!field(call->flags, "db"))
        fields_copy(call->flags, run, NAMES("db"));
    return true;
}

bool command_note_add(invocation *call)
{
    const note_kind *kind = kind_of(call);
    json_auto_t *record = invocation_flags(call, NAMES("table", "evidence"));
    field_set(record, "triggers", field(call->flags, "trigger"));
    if (field(call->flags, "from_run") && !fill_from_run(call, record))
        return false;
    for (size_t index = 0; index < 2 && call->arguments[index]; index++)
        field_set_text(record, kind->headers[index], call->arguments[index]);
    json_auto_t *items = json_array();
    if (json_array_append_new(items, kind->make(record, &call->why)) != 0)
        return fail(&call->why, KIND_USAGE, "cannot add the %s: %s", kind->word, call->why.message);
    return store_items(call, items);
}

static json_t *items_from_records(invocation *call, const json_t *records)
{
    const char *wanted_db = field_text(call->flags, "db_id");
    json_auto_t *items = json_array();
    size_t index;
    json_t *entry;
    json_array_foreach (records, index, entry) {
        json_auto_t *record =
            json_is_string(entry) ? json_pack("{s:O}", "text", entry) : json_incref(entry);
        if (wanted_db && !text_equal(field_text(record, "db_id"), wanted_db))
            continue;
        if (json_array_append_new(items, kind_of(call)->make(record, &call->why)) != 0) {
            fail(&call->why, KIND_INVALID_REQUEST, "%s, record %zu: %s; nothing was added",
                 call->arguments[0], index + 1, call->why.message);
            return NULL;
        }
    }
    return json_incref(items);
}

bool command_note_import(invocation *call)
{
    const note_kind *kind = kind_of(call);
    const char *line_key = kind->list == NOTES_EXAMPLES ? NULL : "text";
    json_auto_t *records = records_read(call->arguments[0], kind->headers, line_key, &call->why);
    json_auto_t *items = records ? items_from_records(call, records) : NULL;
    if (items && json_array_size(items) == 0) {
        return fail(&call->why, KIND_INVALID_REQUEST, "%s holds nothing to add",
                    call->arguments[0]);
    }
    return items && store_items(call, items);
}

bool command_note_list(invocation *call)
{
    const note_kind *kind = kind_of(call);
    const char *database = invocation_database(call);
    AUTO_NOTES source_notes notes = {0};
    if (!database || !invocation_broker(call) ||
        !notes_read(call->broker, database, &notes, &call->why))
        return false;
    json_t *items = notes_items(&notes, kind->list);
    if (call->json) {
        json_auto_t *listing = json_pack("{s:O?}", note_list_name(kind->list), items);
        print_json(listing);
        return true;
    }
    json_auto_t *rows = json_array();
    size_t index;
    json_t *item;
    json_array_foreach (items, index, item) {
        json_t *row =
            json_is_object(item) ? json_incref(item) : json_pack("{s:O}", "question", item);
        field_set_integer(row, "number", (int64_t)index + 1);
        if (field(row, "plan"))
            field_set_text(row, "sql", "(a plan)");
        json_array_append_new(rows, row);
    }
    print_records(rows, kind->shown);
    return true;
}

static bool remove_items(source_notes *notes, void *argument, failure *why)
{
    list_change *change = argument;
    change->count = notes_remove(notes, change->list, change->which);
    return change->count > 0 || !change->which ||
           fail(why, KIND_NOT_FOUND, "\"%s\" is not in the %s", change->which,
                note_list_name(change->list));
}

bool command_note_remove(invocation *call)
{
    list_change change = {.list = kind_of(call)->list, .which = call->arguments[0]};
    if (field_flag(call->flags, "all") == (change.which != NULL))
        return fail(&call->why, KIND_USAGE, "give either a number, the exact text, or --all");
    if (!apply(call, remove_items, &change))
        return false;
    printf(call->json ? "{\"removed\":%zu}\n" : "Removed %zu.\n", change.count);
    return true;
}
