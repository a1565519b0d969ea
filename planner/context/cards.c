#include "planner/context/cards.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/columns.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"

enum {
    SAMPLES_SHOWN = 3,
    MORE_VALUES_SHOWN = 12,
    FEW_VALUES_MAX = 30,
    MORE_VALUES_COLUMNS_MAX = 6,
    ENUM_LABELS_SHOWN = 50,
    REFERRERS_SHOWN = 12,
    OUTLINE_COLUMNS_MAX = 50,
    VALUE_MAX_BYTES = 40,
    REMARK_MAX_BYTES = 1000,
};

typedef struct {
    buffer *out;
    const schema *database;
    const schema_table *table;
    const card_format *format;
    bool shows_data;
} card;

/* Starts the next of several remarks. */
static buffer *next_remark(buffer *remarks)
{
    if (remarks->size > 0)
        buffer_append_text(remarks, "; ");
    return remarks;
}

static void add_remark(buffer *remarks, const char *text)
{
    if (text[0])
        excerpt_append_line(next_remark(remarks), text, REMARK_MAX_BYTES);
}

static void append_values(buffer *out, const dialect *language, const json_t *column,
                          const json_t *values, size_t most)
{
    for (size_t i = 0; i < json_array_size(values) && i < most; i++) {
        const char *value = json_string_value(json_array_get(values, i));
        if (!value)
            continue;
        buffer_append_text(out, i > 0 ? ", " : "");
        if (column_is_numeric(column) && !value[strspn(value, "0123456789.+-e")])
            excerpt_append(out, value, VALUE_MAX_BYTES);
        else
            excerpt_append_literal(out, value, language->quote, VALUE_MAX_BYTES);
    }
}

static void add_data_remarks(const card *self, buffer *remarks, const json_t *column)
{
    const json_t *samples = field(column, "samples");
    int64_t distinct = field_integer(column, "distinct_count", 0);
    int64_t rows = field_integer(self->table->entry, "row_count", 0);
    int64_t nulls = field_integer(column, "null_count", 0);
    bool is_plain_id = column_is_numeric(column) && column_is_key(self->table, column);
    if (json_array_size(samples) > 0 && !is_plain_id && !json_array_size(field(column, "enum"))) {
        bool is_mschema = self->format->form == CARD_MSCHEMA;
        buffer_append_text(next_remark(remarks), is_mschema ? "Examples: [" : "e.g. ");
        append_values(remarks, self->database->dialect, column, samples, SAMPLES_SHOWN);
        buffer_append_text(remarks, is_mschema ? "]" : "");
        if (distinct > SAMPLES_SHOWN && distinct < rows && !column_is_numeric(column))
            buffer_printf(next_remark(remarks), "%lld distinct", (long long)distinct);
    }
    if (nulls > 0)
        buffer_printf(next_remark(remarks), "%lld null", (long long)nulls);
}

static void add_telling_values(const card *self, buffer *remarks, const json_t *column)
{
    json_auto_t *values = column_telling_values(self->table, column);
    size_t count = json_array_size(values);
    if (count == 0 || json_array_size(field(column, "enum")) > 0)
        return;
    bool are_all = count > 1 && field_integer(column, "distinct_count", 0) == (int64_t)count;
    buffer_append_text(next_remark(remarks), are_all ? "" : "e.g. ");
    append_values(remarks, self->database->dialect, column, values, count);
}

static void add_column_remarks(const card *self, buffer *remarks, const json_t *column)
{
    if (self->format->form == CARD_BARE)
        return;
    add_remark(remarks, column_remark(self->table, column));
    const json_t *labels = field(column, "enum");
    if (json_array_size(labels) > 0) {
        buffer_append_text(next_remark(remarks), "one of ");
        append_values(remarks, self->database->dialect, NULL, labels, ENUM_LABELS_SHOWN);
        buffer_append_text(remarks, json_array_size(labels) > ENUM_LABELS_SHOWN ? ", ..." : "");
    }
    if (self->shows_data && self->format->form == CARD_COMPACT)
        add_telling_values(self, remarks, column);
    else if (self->shows_data)
        add_data_remarks(self, remarks, column);
}

static void add_table_remarks(const card *self, buffer *remarks)
{
    if (self->format->form == CARD_BARE)
        return;
    const char *kind = field_text_or(self->table->entry, "kind", "");
    add_remark(remarks, strstr(kind, "view") ? kind : "");
    int64_t rows = field_integer(self->table->entry, "row_count", -1);
    /* A small model answers "how many" from a count, with no query. */
    if (self->shows_data && rows >= 0 && self->format->form != CARD_COMPACT)
        buffer_printf(next_remark(remarks), "%lld rows", (long long)rows);
    add_remark(remarks, table_remark(self->table));
    for (size_t i = 0; self->format->hints && i < json_array_size(self->table->hints); i++)
        add_remark(remarks, json_string_value(json_array_get(self->table->hints, i)));
}

static const char *column_sql_name(const schema_table *table, const char *name)
{
    const json_t *columns = table ? field(table->entry, "columns") : NULL;
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (text_equal(field_text(json_array_get(columns, i), "name"), name))
            return sql_name_of(json_array_get(columns, i));
    return name ? name : "";
}

/* Such as (order_id, line). `table` may be NULL. */
static void append_column_list(buffer *out, const schema_table *table, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "(",
                      column_sql_name(table, json_string_value(json_array_get(names, i))));
    buffer_append_text(out, json_array_size(names) > 0 ? ")" : "");
}

static void append_key_target(const card *self, buffer *out, const json_t *key)
{
    const char *name = field_text_or(key, "table", "");
    const schema_table *parent = schema_find_table(self->database, name);
    buffer_printf(out, " REFERENCES %s", parent ? parent->sql_name : name);
    append_column_list(out, parent, field(key, "references"));
}

static void append_column_keys(const card *self, buffer *out, const json_t *column)
{
    if (json_array_size(field(self->table->entry, "primary_key")) == 1 &&
        column_in_primary_key(self->table, column))
        buffer_append_text(out, " PRIMARY KEY");
    const json_t *keys = field(self->table->entry, "foreign_keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        const json_t *names = field(key, "columns");
        if (json_array_size(names) == 1 && list_has(names, field_text(column, "name")))
            append_key_target(self, out, key);
    }
}

static void append_composite_keys(const card *self)
{
    const json_t *primary = field(self->table->entry, "primary_key");
    if (json_array_size(primary) > 1) {
        buffer_append_text(self->out, "  PRIMARY KEY ");
        append_column_list(self->out, self->table, primary);
        buffer_append_text(self->out, ",\n");
    }
    const json_t *keys = field(self->table->entry, "foreign_keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const json_t *key = json_array_get(keys, i);
        if (json_array_size(field(key, "columns")) < 2)
            continue;
        buffer_append_text(self->out, "  FOREIGN KEY ");
        append_column_list(self->out, self->table, field(key, "columns"));
        append_key_target(self, self->out, key);
        buffer_append_text(self->out, ",\n");
    }
}

static void append_referrers(const card *self)
{
    size_t shown = 0;
    for (size_t n = 0; n < self->table->neighbour_count && shown < REFERRERS_SHOWN; n++) {
        const schema_table *child = &self->database->tables[self->table->neighbours[n]];
        const json_t *keys = field(child->entry, "foreign_keys");
        for (size_t i = 0; i < json_array_size(keys); i++) {
            const json_t *key = json_array_get(keys, i);
            if (schema_find_table(self->database, field_text(key, "table")) != self->table)
                continue;
            buffer_printf(self->out, "%s%s", shown++ ? ", " : " -- referenced by ",
                          child->sql_name);
            append_column_list(self->out, child, field(key, "columns"));
        }
    }
}

static void append_column(const card *self, const json_t *column)
{
    AUTO_BUFFER buffer remarks = {0};
    add_column_remarks(self, &remarks, column);
    AUTO_BUFFER buffer type = {0};
    buffer_append_text(&type, field_text_or(column, "type", ""));
    append_column_keys(self, &type, column);
    if (self->format->form == CARD_MSCHEMA)
        buffer_printf(self->out, "  (%s:%s%s%s),\n", sql_name_of(column), buffer_text(&type),
                      remarks.size > 0 ? ", " : "", buffer_text(&remarks));
    else
        buffer_printf(self->out, "  %s %s,%s%s\n", sql_name_of(column), buffer_text(&type),
                      remarks.size > 0 ? " -- " : "", buffer_text(&remarks));
}

static bool is_asked_about(const card *self, const json_t *column)
{
    AUTO_FREE char *words = words_split_names(field_text_or(column, "name", ""));
    char *rest = words;
    for (const char *word; (word = words_next(&rest));)
        if (word_weight(word) > 0 && words_contain(self->format->question, word))
            return true;
    return false;
}

static void append_columns(const card *self)
{
    const json_t *columns = field(self->table->entry, "columns");
    size_t most = self->format->columns_max;
    size_t shown = 0;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *column = json_array_get(columns, i);
        if (most && i >= most && !column_is_key(self->table, column) &&
            (shown >= 2 * most || !is_asked_about(self, column)))
            continue;
        append_column(self, column);
        shown++;
    }
    if (shown < json_array_size(columns))
        buffer_printf(self->out, "  -- and %zu more columns\n", json_array_size(columns) - shown);
    append_composite_keys(self);
}

void card_append(buffer *out, const schema *database, const schema_table *table,
                 const card_format *format)
{
    card self = {out, database, table, format,
                 format->samples && database->privacy > PRIVACY_SCHEMA};
    AUTO_BUFFER buffer remarks = {0};
    add_table_remarks(&self, &remarks);
    if (out->size > 0)
        buffer_append_char(out, '\n');
    if (format->form == CARD_MSCHEMA)
        buffer_printf(out, "# Table: %s%s%s\n[\n", table->sql_name, remarks.size > 0 ? ", " : "",
                      buffer_text(&remarks));
    else
        buffer_printf(out, "%s %s (%s%s\n", database->dialect->table_heading, table->sql_name,
                      remarks.size > 0 ? " -- " : "", buffer_text(&remarks));
    append_columns(&self);
    buffer_append_text(out, format->form == CARD_MSCHEMA ? "]" : ");");
    if (format->form == CARD_DEFINITION || format->form == CARD_MSCHEMA)
        append_referrers(&self);
    fiber_breathe();
}

json_t *cards_of_whole_schema(schema *database, card_format format)
{
    char name[32];
    snprintf(name, sizeof name, "%d %d %d", format.form, format.samples, format.hints);
    format.columns_max = 0;
    AUTO_BUFFER buffer text = {0};
    /* Another fiber may finish the same text first. */
    for (size_t i = 0; i < database->table_count && !field(database->whole_texts, name); i++)
        card_append(&text, database, &database->tables[i], &format);
    if (!field(database->whole_texts, name))
        field_set_text(database->whole_texts, name, buffer_text(&text));
    return field(database->whole_texts, name);
}

void card_append_outline(buffer *out, const schema_table *table)
{
    const json_t *columns = field(table->entry, "columns");
    if (json_array_size(columns) > OUTLINE_COLUMNS_MAX)
        return;
    buffer_printf(out, "%s(", table->sql_name);
    for (size_t i = 0; i < json_array_size(columns); i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", sql_name_of(json_array_get(columns, i)));
    buffer_append_text(out, ")\n");
}

void card_append_more_values(buffer *out, const schema *database, const schema_table *table)
{
    const json_t *columns =
        database->privacy > PRIVACY_SCHEMA ? field(table->entry, "columns") : NULL;
    size_t lines = 0;
    for (size_t i = 0; i < json_array_size(columns) && lines < MORE_VALUES_COLUMNS_MAX; i++) {
        const json_t *column = json_array_get(columns, i);
        if (column_is_numeric(column) || json_array_size(field(column, "enum")) > 0)
            continue;
        json_auto_t *values = column_known_values(column, FEW_VALUES_MAX + 1);
        size_t count = json_array_size(values);
        int64_t distinct = field_integer(column, "distinct_count", (int64_t)count);
        /* Values that never repeat are names or addresses, not categories to filter by. */
        bool repeats = distinct + field_integer(column, "null_count", 0) <
                       field_integer(table->entry, "row_count", INT64_MAX);
        bool is_lookup_table = json_array_size(columns) <= 3;
        if (count <= SAMPLES_SHOWN || distinct > FEW_VALUES_MAX || !(repeats || is_lookup_table))
            continue;
        buffer_printf(out, "%s.%s: ", table->sql_name, sql_name_of(column));
        append_values(out, database->dialect, column, values, MORE_VALUES_SHOWN);
        buffer_append_text(out, distinct > MORE_VALUES_SHOWN ? ", ...\n" : "\n");
        lines++;
    }
}
