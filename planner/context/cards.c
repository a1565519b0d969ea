#include "planner/context/cards.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/columns.h"
#include "planner/context/remarks.h"
#include "planner/excerpt.h"

enum {
    SAMPLES_SHOWN = 3,
    MORE_VALUES_SHOWN = 12,
    FEW_VALUES_MAX = 30,
    MORE_VALUES_COLUMNS_MAX = 6,
    ENUM_LABELS_SHOWN = 50,
    REFERRERS_SHOWN = 12,
    OUTLINE_COLUMNS_MAX = 50,
    STAMPED_TABLES_MIN = 5,
    PATH_MAX_BYTES = 100,
    FILTER_MAX_BYTES = 4000,
};

typedef struct {
    buffer *out;
    const schema *database;
    const schema_table *table;
    const card_format *format;
    bool shows_data;
} card;

static bool is_rich(const card *self)
{
    return self->format->form == CARD_DEFINITION || self->format->form == CARD_MSCHEMA;
}

static void add_paths(const card *self, buffer *remarks, const catalog_column *column)
{
    size_t count = column->paths.count;
    for (size_t i = 0; i < count && i < CARD_PATHS_MAX; i++) {
        AUTO_FREE char *path = catalog_path_text(&column->paths.items[i]);
        buffer_append_text(i > 0 ? remarks : remark_next(remarks), i > 0 ? ", " : "JSON with ");
        excerpt_append_line(remarks, path, PATH_MAX_BYTES);
        append_path_contents(remarks, self->database->dialect, &column->paths.items[i]);
    }
    if (count > CARD_PATHS_MAX)
        buffer_printf(remarks, " and %zu more", count - CARD_PATHS_MAX);
}

static void add_samples(const card *self, buffer *remarks, const catalog_column *column)
{
    int64_t distinct = count_or(column->distinct_count, 0);
    int64_t rows = count_or(self->table->entry->row_count, 0);
    bool is_whole = distinct > SAMPLES_SHOWN && column_is_small_category(self->table, column);
    /* One date shows how all are written. */
    size_t most = is_whole ? (size_t)distinct : column->earliest ? 1 : SAMPLES_SHOWN;
    AUTO_TEXTS text_list values = column_known_values(column, most);
    bool is_mschema = self->format->form == CARD_MSCHEMA;
    buffer_append_text(remark_next(remarks), is_mschema ? "Examples: [" : "e.g. ");
    append_values(remarks, self->database->dialect, column, &values, most);
    buffer_append_text(remarks, is_mschema ? "]" : "");
    if (distinct > SAMPLES_SHOWN && distinct < rows && !column_is_numeric(column) &&
        !column->earliest)
        buffer_printf(remark_next(remarks), "%s%lld distinct",
                      self->table->entry->is_sampled ? "about " : "", (long long)distinct);
}

static void add_data_remarks(const card *self, buffer *remarks, const catalog_column *column)
{
    bool is_plain_id = column_is_numeric(column) && column_is_key(self->table, column);
    bool is_told =
        column->labels.count > 0 || column->paths.count > 0 || column_has_telling_cells(column);
    remark_add_form(remarks, column);
    add_paths(self, remarks, column);
    if (column->samples.count > 0 && !is_plain_id && !is_told)
        add_samples(self, remarks, column);
    remark_add_range(remarks, column);
    int64_t nulls = count_or(column->null_count, 0);
    if (nulls > 0)
        buffer_printf(remark_next(remarks), "%s%lld null",
                      self->table->entry->is_sampled ? "about " : "", (long long)nulls);
}

/* A few of many values only show how they are written, which a date's type says too. */
static bool deserves_examples(const card *self, const catalog_column *column)
{
    static const char *const time_types[] = {"date", "time", NULL};
    if (!self->format->is_for_one_question)
        return true;
    if (column->earliest)
        return column->form != STORED_PLAINLY || !contains_any(or_empty(column->type), time_types);
    return name_is_asked(column->name, self->format->question);
}

static void add_telling_values(const card *self, buffer *remarks, const catalog_column *column)
{
    AUTO_TEXTS text_list values = column_telling_values(self->table, column);
    size_t count = values.count;
    if (count == 0 || column->labels.count > 0)
        return;
    bool are_all = count > 1 && count_or(column->distinct_count, 0) == (int64_t)count;
    if (!are_all && !column_is_small_category(self->table, column) &&
        !deserves_examples(self, column))
        return;
    buffer_append_text(remark_next(remarks), are_all ? "" : "e.g. ");
    append_values(remarks, self->database->dialect, column, &values, count);
}

/* An inferred key rests on the rows, and a small model's whole schema does without it. */
static bool shows_key(const card *self, const catalog_key *key)
{
    bool has_room =
        is_rich(self) || (self->format->form == CARD_COMPACT && self->format->is_for_one_question);
    return !key->is_inferred || (has_room && self->database->privacy > PRIVACY_LEVEL_SCHEMA);
}

static bool has_inferred_key(const card *self, const catalog_column *column)
{
    const catalog_table *entry = self->table->entry;
    for (size_t i = 0; i < entry->foreign_keys.count; i++) {
        const catalog_key *key = &entry->foreign_keys.items[i];
        if (key->is_inferred && shows_key(self, key) && text_list_has(&key->columns, column->name))
            return true;
    }
    return false;
}

static void add_column_remarks(const card *self, buffer *remarks, const catalog_column *column)
{
    if (self->format->form == CARD_BARE)
        return;
    remark_add(remarks, column_remark(self->table, column));
    const text_list *labels = &column->labels;
    if (labels->count > 0) {
        buffer_append_text(remark_next(remarks), "one of ");
        append_values(remarks, self->database->dialect, NULL, labels, ENUM_LABELS_SHOWN);
        buffer_append_text(remarks, labels->count > ENUM_LABELS_SHOWN ? ", ..." : "");
    }
    if (is_rich(self)) {
        remark_add_check(remarks, column);
        remark_add(remarks, has_inferred_key(self, column) ? "join inferred from the data" : "");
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
    const catalog_table *entry = self->table->entry;
    const char *kind = or_empty(entry->kind);
    remark_add(remarks, strstr(kind, "view") ? kind : "");
    int64_t rows = entry->row_count;
    /* A small model answers "how many" from a count, with no query. */
    if (self->shows_data && rows >= 0 && self->format->form != CARD_COMPACT)
        buffer_printf(remark_next(remarks), "%s%lld rows", entry->is_estimate ? "about " : "",
                      (long long)rows);
    remark_add(remarks, self->table->remark);
    for (size_t i = 0; self->format->hints && i < self->table->hints.count; i++)
        remark_add(remarks, self->table->hints.items[i]);
    for (size_t i = 0; self->format->hints && i < self->table->filters.count; i++) {
        buffer_append_text(remark_next(remarks), "unless asked otherwise, filter by ");
        excerpt_append_line(remarks, self->table->filters.items[i], FILTER_MAX_BYTES);
    }
    if (is_rich(self))
        remark_add_definition(remarks, entry);
    if (is_rich(self) && self->shows_data)
        remark_add_rows(remarks, self->database->dialect, entry);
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
        if (key->columns.count == 1 && text_list_has(&key->columns, column->name) &&
            shows_key(self, key))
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
        if (key->columns.count < 2 || !shows_key(self, key))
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
    for (size_t n = 0; n < self->table->links.count && shown < REFERRERS_SHOWN; n++) {
        const schema_table *child = &self->database->tables[self->table->links.items[n].table];
        for (size_t i = 0; i < child->entry->foreign_keys.count; i++) {
            const catalog_key *key = &child->entry->foreign_keys.items[i];
            if (schema_find_table(self->database, key->table) != self->table ||
                !shows_key(self, key))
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

static bool is_in_notes(const schema_table *table, const catalog_column *column)
{
    const text_list *const lists[] = {&table->filters, &table->hints};
    for (size_t l = 0; l < COUNT_OF(lists); l++)
        for (size_t i = 0; i < lists[l]->count; i++)
            if (strstr(lists[l]->items[i], column->name))
                return true;
    return false;
}

static bool is_wanted(const card *self, const catalog_column *column)
{
    return is_in_notes(self->table, column) || strstr(self->format->notes, column->name) ||
           name_is_asked(column->name, self->format->question);
}

static bool is_summed_up(const card *self, const catalog_column *column)
{
    return self->format->form == CARD_COMPACT && self->format->is_for_one_question &&
           self->shows_data && column_is_idle(self->table, column) &&
           !column_remark(self->table, column)[0] && !is_wanted(self, column);
}

/* Such as a loader's batch number, which every table has. A column that only the sample found
 * empty may well be one like deleted_at. */
static bool is_stamp(const card *self, const catalog_column *column)
{
    return field_integer(self->database->column_uses, column->name, 0) >= STAMPED_TABLES_MIN &&
           (column->null_count == 0 || !self->table->entry->is_sampled);
}

static void append_columns(const card *self)
{
    const catalog_table *entry = self->table->entry;
    size_t most = self->format->columns_max;
    size_t shown = 0;
    AUTO_BUFFER buffer idle = {0};
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        if (most && i >= most && !column_is_key(self->table, column) &&
            !has_inferred_key(self, column) && (shown >= 2 * most || !is_wanted(self, column)))
            continue;
        if (!is_summed_up(self, column))
            append_column(self, column);
        else if (!is_stamp(self, column))
            buffer_printf(&idle, "%s%s", idle.size > 0 ? ", " : "", column->sql_name);
        shown++;
    }
    if (idle.size > 0)
        buffer_printf(self->out, "  -- rarely used: %s\n", idle.data);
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
    if (is_rich(&self))
        append_referrers(&self);
    fiber_breathe();
}

void card_append_kept(buffer *out, const schema *database, const schema_table *table,
                      const card_format *format)
{
    if (format->form == CARD_COMPACT || table->entry->columns.count > format->columns_max) {
        card_append(out, database, table, format);
        return;
    }
    AUTO_FREE char *name = text_format("%d %d %d %td", format->form, format->samples, format->hints,
                                       table - database->tables);
    if (!field(database->kept_texts, name)) {
        AUTO_BUFFER buffer text = {0};
        card_append(&text, database, table, format);
        field_set_text(database->kept_texts, name, buffer_text(&text));
    }
    buffer_append_text(out, out->size > 0 ? "\n" : "");
    buffer_append_text(out, field_text(database->kept_texts, name));
}

json_t *cards_of_whole_schema(schema *database, card_format format)
{
    char name[32];
    snprintf(name, sizeof name, "%d %d %d", format.form, format.samples, format.hints);
    format.columns_max = 0;
    AUTO_BUFFER buffer text = {0};
    /* Another fiber may finish the same text first. */
    for (size_t i = 0; i < database->table_count && !field(database->kept_texts, name); i++)
        card_append(&text, database, &database->tables[i], &format);
    if (!field(database->kept_texts, name))
        field_set_text(database->kept_texts, name, buffer_text(&text));
    return field(database->kept_texts, name);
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
        if (column_is_numeric(column) || column->labels.count > 0 || column->earliest ||
            column->paths.count > 0 || column->cells.count > 0 ||
            column_is_small_category(table, column))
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
