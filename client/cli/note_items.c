#include "client/cli/note_items.h"
#include "client/console/usage.h"
#include "client/csv.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/notes.h"
#include "proto/plan.h"
#include <string.h>
#include <strings.h>

static char *copy_trimmed(const char *text, size_t size)
{
    json_auto_t *trimmed = json_text_trimmed(text, size);
    return text_copy(json_string_value(trimmed));
}

/* The first of `names` that the record has, trimmed. The caller frees it. NULL for none. */
static char *text_under(json_t *record, const char *const *names)
{
    for (; *names; names++) {
        const char *key;
        json_t *value;
        json_object_foreach (record, key, value) {
            if (strcasecmp(key, *names) != 0 || !json_is_string(value))
                continue;
            char *text = copy_trimmed(json_string_value(value), json_string_length(value));
            if (*text)
                return text;
            free(text);
        }
    }
    return NULL;
}

static bool require(char **out, json_t *record, const char *const *names, failure *why)
{
    *out = text_under(record, names);
    return *out || fail(why, KIND_INVALID_REQUEST, "it has no \"%s\"", names[0]);
}

/* Releases `item`, and gives its stored form if it is whole. */
static json_t *finish(const shape *of, void *item, bool is_whole)
{
    json_t *stored = is_whole ? shape_to_json(of, item) : NULL;
    shape_release(of, item);
    return stored;
}

static text_list triggers_of(json_t *record)
{
    text_list triggers = {0};
    size_t index;
    json_t *phrase;
    json_array_foreach (field(record, "triggers"), index, phrase)
        if (json_string_length(phrase) > 0)
            text_list_add(&triggers, json_string_value(phrase));
    AUTO_FREE char *joined = text_under(record, NAMES("triggers", "trigger"));
    for (const char *at = joined ? joined : ""; *(at += strspn(at, ",;| "));) {
        size_t size = strcspn(at, ",;|");
        *LIST_ADD(&triggers) = copy_trimmed(at, size);
        at += size;
    }
    return triggers;
}

json_t *note_item_hint(json_t *record, failure *why)
{
    note_hint hint = {.table = text_under(record, NAMES("table")), .triggers = triggers_of(record)};
    return finish(&note_hint_shape, &hint, require(&hint.text, record, NAMES("text", "hint"), why));
}

json_t *note_item_term(json_t *record, failure *why)
{
    /* A line of plain text reads "term: meaning" or "term = meaning". */
    const char *line = field_text_or(record, "text", "");
    size_t split = strcspn(line, ":=\t");
    if (line[split] != '\0') {
        json_object_set_new(record, "term", json_text(line, split));
        field_set_text(record, "meaning", line + split + 1);
    }
    note_term term = {0};
    bool is_whole =
        require(&term.term, record, NAMES("term"), why) &&
        require(&term.meaning, record, NAMES("meaning", "definition", "description"), why);
    return finish(&note_term_shape, &term, is_whole);
}

/* A plan of one query is kept as that query. */
static bool take_plan(note_example *example, json_t *given, failure *why)
{
    run_plan *plan = plan_decode(given, NULL, why);
    if (!plan)
        return false;
    if (plan->blocks.count == 1 && plan->blocks.items[0].type == BLOCK_QUERY)
        example->sql = text_copy(plan->blocks.items[0].sql);
    else
        example->plan = json_incref(given);
    plan_destroy(&plan);
    return true;
}

json_t *note_item_example(json_t *record, failure *why)
{
    note_example example = {.evidence = text_under(record, NAMES("evidence"))};
    json_t *plan = field(record, "plan");
    bool is_whole = require(&example.question, record, NAMES("question"), why) &&
                    (plan ? take_plan(&example, plan, why)
                          : require(&example.sql, record, NAMES("sql", "query"), why));
    return finish(&note_example_shape, &example, is_whole);
}

json_t *note_item_question(json_t *record, failure *why)
{
    AUTO_FREE char *question = NULL;
    return require(&question, record, NAMES("question", "text"), why) ? json_string(question)
                                                                      : NULL;
}
