/* askq hint, glossary, example and question: the lists in a database's notes. */
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/cli/show/terminal.h"
#include "client/csv.h"
#include "client/notes.h"
#include "client/records.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/plan.h"
#include <string.h>
#include <strings.h>

/* Makes a stored item from a record as a person wrote it. */
typedef json_t *item_maker(json_t *record, failure *why);

typedef struct {
    const char *word;
    const char *list;
    const char *const *headers; /* a CSV file names one of these; the first two name arguments */
    const char *const *shown;
    item_maker *make;
} note_kind;

/* The first of `names` that the record has, in any case, as new trimmed text. NULL for none. */
static json_t *text_under(json_t *record, const char *const *names)
{
    for (; *names; names++) {
        const char *key;
        json_t *value;
        json_object_foreach (record, key, value) {
            if (strcasecmp(key, *names) != 0 || !json_is_string(value))
                continue;
            json_auto_t *text =
                json_text_trimmed(json_string_value(value), json_string_length(value));
            if (json_string_length(text) > 0)
                return json_incref(text);
        }
    }
    return NULL;
}

/* Sets item[names[0]]. */
static bool require(json_t *item, json_t *record, const char *const *names, failure *why)
{
    return json_object_set_new(item, names[0], text_under(record, names)) == 0 ||
           fail(why, KIND_INVALID_REQUEST, "it has no \"%s\"", names[0]);
}

static json_t *triggers_of(json_t *record)
{
    json_t *triggers = json_array();
    size_t index;
    json_t *phrase;
    json_array_foreach (field(record, "triggers"), index, phrase)
        if (json_string_length(phrase) > 0)
            json_array_append(triggers, phrase);
    json_auto_t *joined = text_under(record, NAMES("triggers", "trigger"));
    for (const char *at = joined ? json_string_value(joined) : ""; *(at += strspn(at, ",;| "));) {
        size_t size = strcspn(at, ",;|");
        json_array_append_new(triggers, json_text_trimmed(at, size));
        at += size;
    }
    return triggers;
}

static json_t *make_hint(json_t *record, failure *why)
{
    json_auto_t *hint = json_pack("{s:o?, s:o}", "table", text_under(record, NAMES("table")),
                                  "triggers", triggers_of(record));
    return require(hint, record, NAMES("text", "hint"), why) ? json_incref(hint) : NULL;
}

static json_t *make_term(json_t *record, failure *why)
{
    /* A line of plain text reads "term: meaning" or "term = meaning". */
    const char *line = field_text_or(record, "text", "");
    size_t split = strcspn(line, ":=\t");
    if (line[split] != '\0') {
        json_object_set_new(record, "term", json_text(line, split));
        field_set_text(record, "meaning", line + split + 1);
    }
    json_auto_t *term = json_object();
    bool whole = require(term, record, NAMES("term"), why) &&
                 require(term, record, NAMES("meaning", "definition", "description"), why);
    return whole ? json_incref(term) : NULL;
}

static json_t *make_example(json_t *record, failure *why)
{
    json_auto_t *example = json_pack("{s:o?}", "evidence", text_under(record, NAMES("evidence")));
    if (!require(example, record, NAMES("question"), why))
        return NULL;
    json_t *plan = field(record, "plan");
    if (!plan)
        return require(example, record, NAMES("sql", "query"), why) ? json_incref(example) : NULL;
    if (!plan_check(plan, why))
        return NULL;
    if (plan_block_count(plan) == 1 && block_is_query(plan_block(plan, 0)))
        fields_copy(example, plan_block(plan, 0), NAMES("sql"));
    else
        field_set(example, "plan", plan);
    return json_incref(example);
}

static json_t *make_question(json_t *record, failure *why)
{
    json_t *question = text_under(record, NAMES("question", "text"));
    if (!question)
        fail(why, KIND_INVALID_REQUEST, "it has no \"question\"");
    return question;
}

static const note_kind kinds[] = {
    {"hint", "hints", NAMES("text", "hint", "table", "triggers"),
     NAMES("number", "text", "table", "triggers"), make_hint},
    {"glossary", "glossary", NAMES("term", "meaning"), NAMES("number", "term", "meaning"),
     make_term},
    {"example", "examples", NAMES("question", "sql", "query"), NAMES("number", "question", "sql"),
     make_example},
    {"question", "questions", NAMES("question", "text"), NAMES("number", "question"),
     make_question},
};

static const note_kind *kind_of(const invocation *call)
{
    const note_kind *kind = kinds;
    while (!command_is_in_group(call->command, kind->word))
        kind++;
    return kind;
}

typedef struct {
    const char *list;
    json_t *items;     /* to add */
    const char *which; /* to remove; NULL for all */
    size_t count;      /* added or removed */
} list_change;

static bool add_items(json_t *notes, void *argument, failure *why)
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
    const char *line_key = kind->make == make_example ? NULL : "text";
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
    json_auto_t *notes =
        database && invocation_broker(call) ? notes_read(call->broker, database, &call->why) : NULL;
    if (!notes)
        return false;
    if (call->json) {
        json_auto_t *listing = json_pack("{s:O?}", kind->list, field(notes, kind->list));
        print_json(listing);
        return true;
    }
    json_auto_t *rows = json_array();
    size_t index;
    json_t *item;
    json_array_foreach (field(notes, kind->list), index, item) {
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

static bool remove_items(json_t *notes, void *argument, failure *why)
{
    list_change *change = argument;
    json_t *items = field(notes, change->list);
    size_t before = json_array_size(items);
    for (size_t index = before; index-- > 0;)
        if (!change->which ||
            text_equal(notes_item_name(change->list, json_array_get(items, index)), change->which))
            json_array_remove(items, index);
    change->count = before - json_array_size(items);
    if (change->count > 0 || !change->which)
        return true;
    char *end = NULL;
    size_t number = strtoul(change->which, &end, 10);
    change->count = 1;
    return (*end == '\0' && json_array_remove(items, number - 1) == 0) ||
           fail(why, KIND_NOT_FOUND, "\"%s\" is not in the %s", change->which, change->list);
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
