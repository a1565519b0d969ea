#include "gateway/mcp/abridge.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/text_cut.h"
#include <string.h>

enum {
    ROWS_MAX = 100,
    ROWS_MAX_BYTES = 40000,
    CELL_MAX_BYTES = 2000,
    WHOLE_DATABASE_MAX_BYTES = 16000,
    TABLES_MAX_BYTES = 40000,
    NOTES_MAX_BYTES = 8000, /* of each kind */
};

static size_t text_size(const json_t *value)
{
    AUTO_BUFFER buffer text = {0};
    json_append(&text, value);
    return text.size;
}

static json_t *short_row(json_t *row, bool *has_cut_cell)
{
    json_t *cells = json_copy(row);
    size_t index = 0;
    json_t *cell = NULL;
    json_array_foreach (row, index, cell) {
        const char *text = json_string_value(cell);
        if (json_string_length(cell) <= CELL_MAX_BYTES)
            continue;
        int size = (int)text_cut_size(text, CELL_MAX_BYTES);
        json_array_set_new(cells, index, json_sprintf("%.*s…", size, text));
        *has_cut_cell = true;
    }
    return cells;
}

/* Beside the rest of `whole`, and first, where it is read before the data. */
static json_t *with_remark(json_t *whole, const char *remark)
{
    json_t *shortened = json_pack("{ss}", "shortened", remark);
    json_object_update(shortened, whole);
    return shortened;
}

json_t *abridge_run(json_t *run)
{
    json_t *answer = field(run, "answer");
    const json_t *all = field(answer, "rows");
    json_auto_t *rows = json_array();
    bool has_cut_cell = false;
    size_t count = 0;
    for (size_t size = 0; count < json_array_size(all) && count < ROWS_MAX && size < ROWS_MAX_BYTES;
         count++) {
        json_array_append_new(rows, short_row(json_array_get(all, count), &has_cut_cell));
        size += text_size(json_array_get(rows, count));
    }
    if (count == json_array_size(all) && !has_cut_cell)
        return json_incref(run);
    AUTO_FREE char *remark =
        text_format("This text shows the first %zu of %zu rows%s%s. structuredContent has all %zu. "
                    "For a total or a "
                    "count, aggregate in the query.",
                    count, json_array_size(all),
                    field_flag(answer, "truncated") ? " fetched, and the query has more" : "",
                    has_cut_cell ? ", with long cells cut at …" : "", json_array_size(all));
    json_t *shortened = with_remark(run, remark);
    json_object_set_new(shortened, "answer", json_copy(answer));
    field_set(field(shortened, "answer"), "rows", rows);
    return shortened;
}

static void append_names(buffer *out, const json_t *names)
{
    size_t index = 0;
    json_t *name = NULL;
    json_array_foreach (names, index, name)
        buffer_printf(out, "%s%s", index > 0 ? ", " : "",
                      json_is_string(name) ? json_string_value(name) : "");
}

static void append_remark(buffer *out, const json_t *subject)
{
    const char *remark = field_text_or(subject, "description", field_text(subject, "comment"));
    if (remark)
        buffer_printf(out, " /* %s */", remark);
}

static void append_column(buffer *out, const json_t *column)
{
    buffer_printf(out, "%s %s", field_text_or(column, "sql_name", ""),
                  field_text_or(column, "type", ""));
    if (json_array_size(field(column, "labels")) > 0) {
        buffer_append_text(out, " [");
        append_names(out, field(column, "labels"));
        buffer_append_char(out, ']');
    }
    append_remark(out, column);
}

/* orders(id INTEGER, customer_id INTEGER; key id; customer_id -> customers(id)) */
static json_t *table_on_one_line(const json_t *listed)
{
    AUTO_BUFFER buffer line = {0};
    buffer_printf(&line, "%s(", field_text_or(listed, "sql_name", ""));
    size_t index = 0;
    json_t *item = NULL;
    json_array_foreach (field(listed, "columns"), index, item) {
        buffer_append_text(&line, index > 0 ? ", " : "");
        append_column(&line, item);
    }
    buffer_append_text(&line, json_array_size(field(listed, "primary_key")) > 0 ? "; key " : "");
    append_names(&line, field(listed, "primary_key"));
    json_array_foreach (field(listed, "foreign_keys"), index, item) {
        buffer_append_text(&line, "; ");
        append_names(&line, field(item, "columns"));
        buffer_printf(&line, " -> %s(", field_text_or(item, "table", ""));
        append_names(&line, field(item, "references"));
        buffer_append_char(&line, ')');
    }
    buffer_append_char(&line, ')');
    append_remark(&line, listed);
    return json_text(line.data, line.size);
}

/* Past the bound a table has only its name. */
static json_t *short_tables(const json_t *all, buffer *remark)
{
    json_t *tables = json_array();
    size_t size = 0;
    size_t named_only = 0;
    size_t index = 0;
    json_t *listed = NULL;
    json_array_foreach (all, index, listed) {
        bool has_room = size < TABLES_MAX_BYTES;
        json_t *line = has_room ? table_on_one_line(listed) : json_incref(field(listed, "name"));
        size += json_string_length(line);
        named_only += !has_room;
        json_array_append_new(tables, line);
    }
    if (named_only > 0)
        buffer_printf(remark, " The last %zu tables have only their names.", named_only);
    return tables;
}

static json_t *short_notes(json_t *all, buffer *remark)
{
    json_t *notes = json_object();
    const char *kind = NULL;
    json_t *items = NULL;
    json_object_foreach (all, kind, items) {
        json_t *kept = json_array();
        size_t count = 0;
        for (size_t size = 0; count < json_array_size(items) && size < NOTES_MAX_BYTES; count++) {
            json_array_append(kept, json_array_get(items, count));
            size += text_size(json_array_get(items, count));
        }
        if (count < json_array_size(items))
            buffer_printf(remark, " It has %zu of the %zu notes in %s.", count,
                          json_array_size(items), kind);
        json_object_set_new(notes, kind, kept);
    }
    return notes;
}

json_t *abridge_database(json_t *database)
{
    if (!field(database, "tables") || text_size(database) <= WHOLE_DATABASE_MAX_BYTES)
        return json_incref(database);
    AUTO_BUFFER buffer remark = {0};
    buffer_append_text(&remark, "This text leaves out sample values and counts.");
    json_t *tables = short_tables(field(database, "tables"), &remark);
    json_t *notes = short_notes(field(database, "notes"), &remark);
    buffer_append_text(&remark, " Call again with question, or with a few tables, for more.");
    json_t *shortened = with_remark(database, buffer_text(&remark));
    json_object_set_new(shortened, "tables", tables);
    json_object_set_new(shortened, "notes", notes);
    return shortened;
}
