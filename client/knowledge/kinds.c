#include "client/knowledge/kinds.h"
#include "client/csv.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/plan.h"
#include <ctype.h>
#include <string.h>

#define TABLE_NAMES "table", "table name", "tablename"
#define COLUMN_NAMES "column", "column name", "field"

static const note_column hint_columns[] = {
    {COLUMN_REQUIRED, {"text", "hint", "hints", "hint text"}},
    {COLUMN_OPTIONAL, {TABLE_NAMES}},
    {COLUMN_LIST,
     {"triggers", "trigger", "trigger words", "trigger word", "trigger phrases", "keywords"}},
    {0},
};
static const note_column term_columns[] = {
    {COLUMN_REQUIRED, {"term", "terms", "business term"}},
    {COLUMN_REQUIRED, {"meaning", "definition", "description"}},
    {COLUMN_LIST, {"synonyms", "synonym", "also", "aliases", "also known as"}},
    {COLUMN_OPTIONAL, {TABLE_NAMES}},
    {COLUMN_OPTIONAL, {"sql", "expression", "sql expression"}},
    {COLUMN_OPTIONAL, {"origin"}},
    {0},
};
static const note_column example_columns[] = {
    {COLUMN_REQUIRED, {"question"}}, {COLUMN_OPTIONAL, {"sql", "query", "sql query"}},
    {COLUMN_OPTIONAL, {"evidence"}}, {COLUMN_OPTIONAL, {"plan"}},
    {COLUMN_OPTIONAL, {"db_id"}},    {0},
};
static const note_column question_columns[] = {
    {COLUMN_REQUIRED, {"question", "text", "questions"}},
    {0},
};
static const note_column filter_columns[] = {
    {COLUMN_REQUIRED, {TABLE_NAMES}},
    {COLUMN_REQUIRED, {"condition", "filter", "sql", "where"}},
    {0},
};
static const note_column description_columns[] = {
    {COLUMN_REQUIRED, {TABLE_NAMES}},
    {COLUMN_OPTIONAL, {COLUMN_NAMES}},
    {COLUMN_REQUIRED, {"text", "description", "comment"}},
    {COLUMN_OPTIONAL, {"origin"}},
    {0},
};
static const note_column relationship_columns[] = {
    {COLUMN_REQUIRED, {TABLE_NAMES}},
    {COLUMN_REQUIRED_LIST, {"columns", "column"}},
    {COLUMN_REQUIRED, {"parent", "parent table"}},
    {COLUMN_REQUIRED_LIST, {"references", "parent column"}},
    {COLUMN_OPTIONAL, {"origin"}},
    {0},
};
static const note_column values_columns[] = {
    {COLUMN_REQUIRED, {TABLE_NAMES}},
    {COLUMN_REQUIRED, {COLUMN_NAMES}},
    {COLUMN_REQUIRED_LIST, {"values", "accepted values"}},
    {COLUMN_OPTIONAL, {"origin"}},
    {0},
};

static const note_kind kinds[NOTES_LISTS] = {
    [NOTES_HINTS] = {"hint", "hint", &note_hint_shape, hint_columns, .has_lines = true},
    [NOTES_GLOSSARY] = {"glossary", "term", &note_term_shape, term_columns, .has_lines = true},
    [NOTES_EXAMPLES] = {"example", "example", &note_example_shape, example_columns,
                        .has_lines = false},
    [NOTES_QUESTIONS] = {"question", "question", NULL, question_columns, .has_lines = true},
    [NOTES_FILTERS] = {"filter", "filter", &note_filter_shape, filter_columns, .has_lines = false},
    [NOTES_DESCRIPTIONS] = {"description", "description", &note_description_shape,
                            description_columns, .has_lines = false},
    [NOTES_RELATIONSHIPS] = {"relationship", "relationship", &note_relationship_shape,
                             relationship_columns, .has_lines = false},
    [NOTES_VALUES] = {"values", "list of values", &note_values_shape, values_columns,
                      .has_lines = false},
};

const note_kind *note_kind_of(note_list list)
{
    return &kinds[list];
}

static int name_letter(char letter)
{
    return letter == '_' || letter == '-' ? ' ' : tolower((unsigned char)letter);
}

static bool same_name(const char *left, const char *right)
{
    for (; *left && name_letter(*left) == name_letter(*right); left++)
        right++;
    return !*left && !*right;
}

const note_column *note_kind_column(const note_kind *self, const char *name)
{
    for (const note_column *column = self->columns; column->names[0]; column++)
        for (const char *const *known = column->names; *known; known++)
            if (same_name(*known, name))
                return column;
    return NULL;
}

/* A number or a flag counts as its text. NULL for anything else. */
static json_t *scalar_text(json_t *value)
{
    if (json_is_string(value))
        return json_incref(value);
    if (!json_is_number(value) && !json_is_boolean(value))
        return NULL;
    AUTO_BUFFER buffer text = {0};
    json_append(&text, value);
    return json_string(buffer_text(&text));
}

static json_t *read_text(json_t *value)
{
    json_auto_t *text = scalar_text(value);
    return text ? json_text_trimmed(json_string_value(text), json_string_length(text)) : NULL;
}

static json_t *read_list(json_t *value)
{
    json_auto_t *list = json_array();
    size_t index;
    json_t *item;
    json_array_foreach (value, index, item) {
        json_auto_t *text = scalar_text(item);
        if (!text)
            return NULL;
        if (json_string_length(text) > 0)
            json_array_append(list, text);
    }
    if (json_is_array(value))
        return json_incref(list);
    json_auto_t *joined = scalar_text(value);
    if (!joined)
        return NULL;
    for (const char *at = json_string_value(joined); *(at += strspn(at, ",;| \t\n"));) {
        size_t size = strcspn(at, ",;|\n");
        json_array_append_new(list, json_text_trimmed(at, size));
        at += size;
    }
    return json_incref(list);
}

static bool read_field(const note_column *column, json_t *value, json_t *fields, failure *why)
{
    const char *name = column->names[0];
    if (json_is_null(value) || field(fields, name))
        return true;
    if (text_equal(name, "plan")) {
        field_set(fields, name, value);
        return true;
    }
    bool is_list = column->role == COLUMN_LIST || column->role == COLUMN_REQUIRED_LIST;
    json_auto_t *read = is_list ? read_list(value) : read_text(value);
    if (!read)
        return fail(why, KIND_INVALID_REQUEST, "its \"%s\" must be %s", name,
                    is_list ? "a list of texts" : "text");
    if (json_string_length(read) > 0 || json_array_size(read) > 0)
        field_set(fields, name, read);
    return true;
}

/* Where a term ends and its meaning begins; NULL when the line has no such place. */
static const char *find_divider(const char *line, size_t *size)
{
    static const char *const dividers[] = {":", "=", "\t", " – ", " — "};
    const char *first = NULL;
    for (size_t i = 0; i < COUNT_OF(dividers); i++) {
        const char *found = strstr(line, dividers[i]);
        if (found && (!first || found < first)) {
            first = found;
            *size = strlen(dividers[i]);
        }
    }
    if (first)
        return first;
    *size = strlen(" - ");
    return strstr(line, " - ");
}

/* Markdown's emphasis closes before the divider or just after it. */
static json_t *record_of_definition(const char *line)
{
    size_t divider_size = 0;
    const char *end = find_divider(line, &divider_size);
    if (!end)
        return json_pack("{ss}", "term", line);
    const char *meaning = end + divider_size;
    while (end > line && end[-1] == ' ')
        end--;
    size_t marks = strspn(line, *line == '`' ? "`" : "*_");
    if (marks > 0 && line + 2 * marks < end && strspn(end - marks, "*_`") >= marks) {
        line += marks;
        end -= marks;
    } else if (marks > 0 && strspn(meaning, "*_`") == marks) {
        line += marks;
        meaning += marks;
    }
    return json_pack("{so ss}", "term", json_text(line, (size_t)(end - line)), "meaning", meaning);
}

static json_t *record_as_object(note_list list, json_t *record)
{
    const char *line = json_string_value(record);
    if (list == NOTES_GLOSSARY && (line || (field_text(record, "text") && !field(record, "term"))))
        return record_of_definition(line ? line : field_text(record, "text"));
    if (line && kinds[list].has_lines)
        return json_pack("{ss}", kinds[list].columns[0].names[0], line);
    return json_incref(record);
}

/* A plan of one query is kept as that query. */
static bool settle_example(json_t *fields, failure *why)
{
    if (!field(fields, "plan"))
        return field(fields, "sql") || fail(why, KIND_INVALID_REQUEST, "it has no \"sql\"");
    run_plan *plan = plan_decode(field(fields, "plan"), NULL, why);
    if (!plan)
        return false;
    json_object_del(fields, "sql");
    if (plan->blocks.count == 1 && plan->blocks.items[0].type == BLOCK_QUERY) {
        field_set_text(fields, "sql", plan->blocks.items[0].sql);
        json_object_del(fields, "plan");
    }
    plan_destroy(&plan);
    return true;
}

static bool check_whole(note_list list, json_t *fields, failure *why)
{
    for (const note_column *column = kinds[list].columns; column->names[0]; column++) {
        bool required = column->role == COLUMN_REQUIRED || column->role == COLUMN_REQUIRED_LIST;
        if (required && !field(fields, column->names[0]))
            return fail(why, KIND_INVALID_REQUEST, "it has no \"%s\"", column->names[0]);
    }
    if (list == NOTES_GLOSSARY && field(fields, "sql") && !field(fields, "table"))
        return fail(why, KIND_INVALID_REQUEST, "its SQL expression needs the table that it is on");
    if (json_array_size(field(fields, "columns")) != json_array_size(field(fields, "references")))
        return fail(why, KIND_INVALID_REQUEST, "it needs as many columns as references");
    return list != NOTES_EXAMPLES || settle_example(fields, why);
}

static json_t *as_stored(const shape *of, const json_t *fields, failure *why)
{
    AUTO_FREE void *item = memory_new(1, of->size);
    if (!shape_decode(of, fields, item, (shape_rules){0}, why))
        return NULL;
    json_t *stored = shape_to_json(of, item);
    shape_release(of, item);
    return stored;
}

json_t *note_from_record(note_list list, json_t *record, failure *why)
{
    const note_kind *kind = &kinds[list];
    json_auto_t *given = record_as_object(list, record);
    json_auto_t *fields = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (given, name, value) {
        const note_column *column = note_kind_column(kind, name);
        if (column && !read_field(column, value, fields, why))
            return NULL;
    }
    if (!check_whole(list, fields, why))
        return NULL;
    return kind->shape ? as_stored(kind->shape, fields, why)
                       : json_incref(field(fields, kind->columns[0].names[0]));
}
