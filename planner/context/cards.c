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

/* With a NULL `column`, every value is quoted. */
static void append_values(buffer *out, const dialect *language, const catalog_column *column,
                          const text_list *values, size_t most)
{
    for (size_t i = 0; i < values->count && i < most; i++) {
        const char *value = values->items[i];
        buffer_append_text(out, i > 0 ? ", " : "");
        if (column && column_is_numeric(column) && !value[strspn(value, "0123456789.+-e")])
            excerpt_append(out, value, VALUE_MAX_BYTES);
        else
            excerpt_append_literal(out, value, language->quote, VALUE_MAX_BYTES);
    }
}

static void add_data_remarks(const card *self, buffer *remarks, const catalog_column *column)
{
    const text_list *samples = &column->samples;
    int64_t distinct = count_or(column->distinct_count, 0);
    int64_t rows = count_or(self->table->entry->row_count, 0);
    int64_t nulls = count_or(column->null_count, 0);
    bool is_plain_id = column_is_numeric(column) && column_is_key(self->table, column);
    if (samples->count > 0 && !is_plain_id && column->labels.count == 0) {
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

static void add_telling_values(const card *self, buffer *remarks, const catalog_column *column)
{
    AUTO_TEXTS text_list values = column_telling_values(self->table, column);
    size_t count = values.count;
    if (count == 0 || column->labels.count > 0)
        return;
    bool are_all = count > 1 && count_or(column->distinct_count, 0) == (int64_t)count;
    buffer_append_text(next_remark(remarks), are_all ? "" : "e.g. ");
    append_values(remarks, self->database->dialect, column, &values, count);
}

static void add_column_remarks(const card *self, buffer *remarks, const catalog_column *column)
{
    if (self->format->form == CARD_BARE)
        return;
    add_remark(remarks, column_remark(self->table, column));
    const text_list *labels = &column->labels;
    if (labels->count > 0) {
        buffer_append_text(next_remark(remarks), "one of ");
        append_values(remarks, self->database->dialect, NULL, labels, ENUM_LABELS_SHOWN);
        buffer_append_text(remarks, labels->count > ENUM_LABELS_SHOWN ? ", ..." : "");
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
    const char *kind = or_empty(self->table->entry->kind);
    add_remark(remarks, strstr(kind, "view") ? kind : "");
    int64_t rows = self->table->entry->row_count;
    /* A small model answers "how many" from a count, with no query. */
    if (self->shows_data && rows >= 0 && self->format->form != CARD_COMPACT)
        buffer_printf(next_remark(remarks), "%lld rows", (long long)rows);
    add_remark(remarks, self->table->remark);
    for (size_t i = 0; self->format->hints && i < self->table->hints.count; i++)
        add_remark(remarks, self->table->hints.items[i]);
}

static const char *column_sql_name(const schema_table *table, const char *name)
{
    const catalog_column *column = table ? catalog_find_column(table->entry, name) : NULL;
    return column ? column->sql_name : name;
}

/* Such as (order_id, line). `table` may be NULL. */
static void append_column_list(buffer *out, const schema_table *table, const text_list *names)
{
    for (size_t i = 0; i < names->count; i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "(", column_sql_name(table, names->items[i]));
    buffer_append_text(out, names->count > 0 ? ")" : "");
}

static void append_key_target(const card *self, buffer *out, const catalog_key *key)
{
    const schema_table *parent = schema_find_table(self->database, key->table);
    buffer_printf(out, " REFERENCES %s", parent ? parent->entry->sql_name : key->table);
    append_column_list(out, parent, &key->references);
}

static void append_column_keys(const card *self, buffer *out, const catalog_column *column)
{
    const catalog_table *entry = self->table->entry;
    if (entry->primary_key.count == 1 && column_in_primary_key(self->table, column))
        buffer_append_text(out, " PRIMARY KEY");
    for (size_t i = 0; i < entry->foreign_keys.count; i++) {
        const catalog_key *key = &entry->foreign_keys.items[i];
        if (key->columns.count == 1 && text_list_has(&key->columns, column->name))
            append_key_target(self, out, key);
    }
}

static void append_composite_keys(const card *self)
{
    const catalog_table *entry = self->table->entry;
    if (entry->primary_key.count > 1) {
        buffer_append_text(self->out, "  PRIMARY KEY ");
        append_column_list(self->out, self->table, &entry->primary_key);
        buffer_append_text(self->out, ",\n");
    }
    for (size_t i = 0; i < entry->foreign_keys.count; i++) {
        const catalog_key *key = &entry->foreign_keys.items[i];
        if (key->columns.count < 2)
            continue;
        buffer_append_text(self->out, "  FOREIGN KEY ");
        append_column_list(self->out, self->table, &key->columns);
        append_key_target(self, self->out, key);
        buffer_append_text(self->out, ",\n");
    }
}

static void append_referrers(const card *self)
{
    size_t shown = 0;
    for (size_t n = 0; n < self->table->neighbour_count && shown < REFERRERS_SHOWN; n++) {
        const schema_table *child = &self->database->tables[self->table->neighbours[n]];
        for (size_t i = 0; i < child->entry->foreign_keys.count; i++) {
            const catalog_key *key = &child->entry->foreign_keys.items[i];
            if (schema_find_table(self->database, key->table) != self->table)
                continue;
            buffer_printf(self->out, "%s%s", shown++ ? ", " : " -- referenced by ",
                          child->entry->sql_name);
            append_column_list(self->out, child, &key->columns);
        }
    }
}

static void append_column(const card *self, const catalog_column *column)
{
    AUTO_BUFFER buffer remarks = {0};
    add_column_remarks(self, &remarks, column);
    AUTO_BUFFER buffer type = {0};
    buffer_append_text(&type, or_empty(column->type));
    append_column_keys(self, &type, column);
    if (self->format->form == CARD_MSCHEMA)
        buffer_printf(self->out, "  (%s:%s%s%s),\n", column->sql_name, buffer_text(&type),
                      remarks.size > 0 ? ", " : "", buffer_text(&remarks));
    else
        buffer_printf(self->out, "  %s %s,%s%s\n", column->sql_name, buffer_text(&type),
                      remarks.size > 0 ? " -- " : "", buffer_text(&remarks));
}

static bool is_asked_about(const card *self, const catalog_column *column)
{
    AUTO_FREE char *words = words_split_names(column->name);
    char *rest = words;
    for (const char *word; (word = words_next(&rest));)
        if (word_weight(word) > 0 && words_contain(self->format->question, word))
            return true;
    return false;
}

static void append_columns(const card *self)
{
    const catalog_table *entry = self->table->entry;
    size_t most = self->format->columns_max;
    size_t shown = 0;
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        if (most && i >= most && !column_is_key(self->table, column) &&
            (shown >= 2 * most || !is_asked_about(self, column)))
            continue;
        append_column(self, column);
        shown++;
    }
    if (shown < entry->columns.count)
        buffer_printf(self->out, "  -- and %zu more columns\n", entry->columns.count - shown);
    append_composite_keys(self);
}

void card_append(buffer *out, const schema *database, const schema_table *table,
                 const card_format *format)
{
    card self = {out, database, table, format,
                 format->samples && database->privacy > PRIVACY_LEVEL_SCHEMA};
    AUTO_BUFFER buffer remarks = {0};
    add_table_remarks(&self, &remarks);
    if (out->size > 0)
        buffer_append_char(out, '\n');
    if (format->form == CARD_MSCHEMA)
        buffer_printf(out, "# Table: %s%s%s\n[\n", table->entry->sql_name,
                      remarks.size > 0 ? ", " : "", buffer_text(&remarks));
    else
        buffer_printf(out, "%s %s (%s%s\n", database->dialect->table_heading,
                      table->entry->sql_name, remarks.size > 0 ? " -- " : "",
                      buffer_text(&remarks));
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
    const catalog_table *entry = table->entry;
    if (entry->columns.count > OUTLINE_COLUMNS_MAX)
        return;
    buffer_printf(out, "%s(", entry->sql_name);
    for (size_t i = 0; i < entry->columns.count; i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", entry->columns.items[i].sql_name);
    buffer_append_text(out, ")\n");
}

void card_append_more_values(buffer *out, const schema *database, const schema_table *table)
{
    if (database->privacy == PRIVACY_LEVEL_SCHEMA)
        return;
    const catalog_table *entry = table->entry;
    size_t lines = 0;
    for (size_t i = 0; i < entry->columns.count && lines < MORE_VALUES_COLUMNS_MAX; i++) {
        const catalog_column *column = &entry->columns.items[i];
        if (column_is_numeric(column) || column->labels.count > 0)
            continue;
        AUTO_TEXTS text_list values = column_known_values(column, FEW_VALUES_MAX + 1);
        size_t count = values.count;
        int64_t distinct = count_or(column->distinct_count, (int64_t)count);
        /* Values that never repeat are names or addresses, not categories to filter by. */
        bool repeats =
            distinct + count_or(column->null_count, 0) < count_or(entry->row_count, INT64_MAX);
        bool is_lookup_table = entry->columns.count <= 3;
        if (count <= SAMPLES_SHOWN || distinct > FEW_VALUES_MAX || !(repeats || is_lookup_table))
            continue;
        buffer_printf(out, "%s.%s: ", entry->sql_name, column->sql_name);
        append_values(out, database->dialect, column, &values, MORE_VALUES_SHOWN);
        buffer_append_text(out, distinct > MORE_VALUES_SHOWN ? ", ...\n" : "\n");
        lines++;
    }
}
