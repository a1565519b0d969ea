#include "planner/context/facts.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/columns.h"
#include "planner/context/needs.h"
#include "planner/context/remarks.h"
#include "planner/excerpt.h"
#include <string.h>

enum {
    FOREMOST_TABLES = 3, /* which get the facts that no word of the question points to */
    PATHS_SHOWN = 8,
    LOOKUP_COLUMNS_MAX = 3,
    COMMENT_MAX_BYTES = 1000,
    FEBRUARY = 2,
    DECEMBER = 12,
};

typedef struct {
    buffer *out;
    const fact_request *request;
    const dialect *language;
    const char *asked;
    bool shows_data;
    time_need time;
} sheet;

static void add_line(const sheet *self, const catalog_table *table, const catalog_column *column,
                     const buffer *remarks)
{
    if (remarks->size > 0)
        buffer_printf(self->out, "%s%s%s: %s\n", table->sql_name, column ? "." : "",
                      column ? column->sql_name : "", remarks->data);
}

static bool path_is_asked(const sheet *self, const catalog_path *path)
{
    for (size_t i = 0; i < path->keys.count; i++)
        if (name_is_asked(path->keys.items[i], self->asked))
            return true;
    return false;
}

/* Those that the question names come first. The others matter too, since a key is seldom called
 * what people call it. */
static void add_paths(const sheet *self, buffer *remarks, const catalog_column *column,
                      size_t first, bool adds_unasked)
{
    size_t shown = 0;
    for (int unasked = 0; unasked <= adds_unasked; unasked++) {
        for (size_t i = first; i < column->paths.count && shown < PATHS_SHOWN; i++) {
            const catalog_path *path = &column->paths.items[i];
            if (path_is_asked(self, path) == unasked)
                continue;
            buffer_append_text(shown == 0 ? remark_next(remarks) : remarks, shown ? ", " : "has ");
            append_path_expression(remarks, self->language, column, path);
            append_path_contents(remarks, self->language, path);
            shown++;
        }
    }
}

/* Whether an ISO date lies before the first of that month. */
static bool is_before(const char *date, long year, int month)
{
    AUTO_FREE char *first = text_format("%04ld-%02d", year, month);
    return strcmp(date, first) < 0;
}

/* An end of the data is news only where it cuts a month or more from the years that are asked
 * about. A small model copies any other date into its filter, and loses rows. */
static void add_range(const sheet *self, buffer *remarks, const catalog_column *column)
{
    const time_need *time = &self->time;
    if (!column->earliest || !column->latest || !time->first_year)
        return;
    bool starts_late = !is_before(column->earliest, time->first_year, FEBRUARY);
    bool ends_early = is_before(column->latest, time->last_year, DECEMBER);
    const char *proviso = column->is_range_sampled ? " in a sample" : "";
    if (starts_late && ends_early)
        remark_add_range(remarks, column);
    else if (starts_late)
        buffer_printf(remark_next(remarks), "none before %s%s", column->earliest, proviso);
    else if (ends_early)
        buffer_printf(remark_next(remarks), "none after %s%s", column->latest, proviso);
}

/* The one that the question names, or else the first. */
static const catalog_column *likeliest_date(const sheet *self, const catalog_table *table)
{
    const catalog_column *first = NULL;
    for (size_t i = 0; i < table->columns.count; i++) {
        const catalog_column *column = &table->columns.items[i];
        if (column->earliest && name_is_asked(column->name, self->asked))
            return column;
        first = first || !column->earliest ? first : column;
    }
    return first;
}

static void add_columns(const sheet *self, const catalog_table *table, bool is_foremost)
{
    const catalog_column *date = is_foremost ? likeliest_date(self, table) : NULL;
    for (size_t i = 0; i < table->columns.count; i++) {
        const catalog_column *column = &table->columns.items[i];
        bool is_asked = (column->check || column->form) && name_is_asked(column->name, self->asked);
        AUTO_BUFFER buffer remarks = {0};
        if (is_asked)
            remark_add_check(&remarks, column);
        if (self->shows_data && (is_asked || (column->earliest && self->time.is_about_time)))
            remark_add_form(&remarks, column);
        if (self->shows_data && column == date)
            add_range(self, &remarks, column);
        if (self->shows_data)
            add_paths(self, &remarks, column, 0, is_foremost);
        add_line(self, table, column, &remarks);
    }
}

/* Rows would let a small model answer with no query. So they are shown only where a query must
 * choose among a table's labels, and a word of the question may mean one but has found none. */
static bool rows_bear(const sheet *self, size_t place)
{
    const fact_request *request = self->request;
    const schema_table *table = &request->database->tables[place];
    if (!request->values->has_stray_word)
        return false;
    for (size_t i = 0; i < request->values->count; i++)
        if (request->values->items[i].table == place)
            return false;
    size_t columns = 0;
    for (size_t i = 0; i < table->entry->columns.count; i++)
        columns += column_has_telling_cells(&table->entry->columns.items[i]);
    if (columns > LOOKUP_COLUMNS_MAX || !name_is_asked(table->subject, self->asked))
        return false;
    /* The table that refers to it is the likeliest but for itself. */
    size_t main_place = request->likely->items[0] == place && request->likely->count > 1;
    const catalog_table *other =
        request->database->tables[request->likely->items[main_place]].entry;
    for (size_t i = 0; i < other->foreign_keys.count; i++)
        if (schema_find_table(request->database, other->foreign_keys.items[i].table) == table)
            return true;
    return false;
}

static void add_inferred_joins(const sheet *self, const schema_table *table)
{
    const schema *database = self->request->database;
    for (size_t i = 0; i < table->entry->foreign_keys.count; i++) {
        const catalog_key *key = &table->entry->foreign_keys.items[i];
        const schema_table *parent = schema_find_table(database, key->table);
        if (!key->is_inferred || !parent || key->columns.count != 1 || key->references.count != 1 ||
            !table_list_has(self->request->likely, (size_t)(parent - database->tables)) ||
            !name_is_asked(parent->subject, self->asked))
            continue;
        buffer_printf(self->out, "%s.%s: joins %s.%s\n", table->entry->sql_name,
                      column_sql_name(table, key->columns.items[0]), parent->entry->sql_name,
                      column_sql_name(parent, key->references.items[0]));
    }
}

static void add_table(const sheet *self, size_t place, bool is_foremost)
{
    const schema_table *table = &self->request->database->tables[place];
    AUTO_BUFFER buffer remarks = {0};
    if (table->entry->definition && name_is_asked(table->subject, self->asked))
        remark_add_definition(&remarks, table->entry);
    if (self->shows_data && table_code_rows(table->entry) > 0 && rows_bear(self, place))
        remark_add_rows(&remarks, self->language, table->entry);
    add_line(self, table->entry, NULL, &remarks);
    add_columns(self, table->entry, is_foremost);
    if (self->shows_data && !self->request->format->is_for_one_question)
        add_inferred_joins(self, table);
}

static void add_paths_beyond_card(const sheet *self, const catalog_table *table)
{
    for (size_t i = 0; self->shows_data && i < table->columns.count; i++) {
        AUTO_BUFFER buffer remarks = {0};
        add_paths(self, &remarks, &table->columns.items[i], CARD_PATHS_MAX, false);
        add_line(self, table, &table->columns.items[i], &remarks);
    }
}

static void add_schema_comments(const sheet *self, const table_list *tables, size_t most)
{
    AUTO_TEXTS text_list said = {0};
    for (size_t i = 0; i < tables->count && i < most; i++) {
        const schema_table *table = &self->request->database->tables[tables->items[i]];
        const char *comment = table->entry->schema_comment;
        if (!comment || text_list_has(&said, comment))
            continue;
        text_list_add(&said, comment);
        const char *name = table->entry->name;
        buffer_append_text(self->out, "Tables ");
        AUTO_FREE char *prefix = text_copy_size(name, (size_t)(schema_bare_name(table) - name));
        excerpt_append_line(self->out, prefix, COMMENT_MAX_BYTES);
        buffer_append_text(self->out, prefix[0] ? "*: " : "with no schema in their names: ");
        excerpt_append_line(self->out, comment, COMMENT_MAX_BYTES);
        buffer_append_char(self->out, '\n');
    }
}

void facts_append(buffer *out, const fact_request *request)
{
    const card_format *format = request->format;
    const schema *database = request->database;
    if (format->form == CARD_BARE)
        return;
    sheet self = {
        .out = out,
        .request = request,
        .language = database->dialect,
        .asked = format->question,
        .shows_data = format->samples && database->privacy > PRIVACY_LEVEL_SCHEMA,
        .time = time_need_of(request->question),
    };
    bool is_short = format->form == CARD_COMPACT;
    for (size_t i = 0; i < request->likely->count; i++) {
        size_t place = request->likely->items[i];
        if (is_short)
            add_table(&self, place, i < FOREMOST_TABLES);
        else
            add_paths_beyond_card(&self, database->tables[place].entry);
    }
    add_schema_comments(&self, is_short ? request->likely : request->shown,
                        is_short ? FOREMOST_TABLES : SIZE_MAX);
    bool is_plain_zone = text_equal(request->zone, "UTC") || text_equal(request->zone, "Etc/UTC");
    if (request->zone && (!is_short || (self.time.is_about_time && !is_plain_zone)))
        buffer_printf(out, "The database's time zone is %s.\n", request->zone);
}
