#include "planner/context/remarks.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/columns.h"
#include "planner/excerpt.h"

enum {
    VALUE_MAX_BYTES = 40,
    KEY_MAX_BYTES = 100,
    REMARK_MAX_BYTES = 1000,
    DEFINITION_MAX_BYTES = 1500,
    ROWS_MAX_BYTES = 1200,
    PATH_VALUES_SHOWN = 6,
    COMMON_PERCENT = 50,
};

buffer *remark_next(buffer *remarks)
{
    if (remarks->size > 0)
        buffer_append_text(remarks, "; ");
    return remarks;
}

void remark_add(buffer *remarks, const char *text)
{
    if (text && text[0])
        excerpt_append_line(remark_next(remarks), text, REMARK_MAX_BYTES);
}

void remark_add_check(buffer *remarks, const catalog_column *column)
{
    if (!column->check)
        return;
    buffer_append_text(remark_next(remarks), "CHECK ");
    excerpt_append_line(remarks, column->check, REMARK_MAX_BYTES);
}

void remark_add_form(buffer *remarks, const catalog_column *column)
{
    AUTO_FREE char *form = column->form == STORED_ISO_DATE ? NULL : catalog_describe_form(column);
    remark_add(remarks, form);
}

void remark_add_range(buffer *remarks, const catalog_column *column)
{
    if (!column->earliest || !column->latest || text_equal(column->earliest, column->latest))
        return;
    AUTO_FREE char *range = text_format("from %s to %s%s", column->earliest, column->latest,
                                        column->is_range_sampled ? " in a sample" : "");
    remark_add(remarks, range);
}

void remark_add_definition(buffer *remarks, const catalog_table *view)
{
    if (!view->definition)
        return;
    /* A database indents a view's text, which on one line would be mostly spaces. */
    AUTO_BUFFER buffer query = {0};
    bool is_quoted = false;
    for (const char *at = skip_space(view->definition); *at; at++) {
        is_quoted ^= *at == '\'';
        if (is_quoted || skip_space(at) == at)
            buffer_append_char(&query, *at);
        else if (at[1] && skip_space(at + 1) == at + 1)
            buffer_append_char(&query, ' ');
    }
    buffer_append_text(remark_next(remarks), "defined as ");
    excerpt_append_line(remarks, buffer_text(&query), DEFINITION_MAX_BYTES);
}

static void append_value(buffer *out, const dialect *language, const catalog_column *column,
                         const char *value)
{
    if (column && column_is_numeric(column) && !value[strspn(value, "0123456789.+-e")])
        excerpt_append(out, value, VALUE_MAX_BYTES);
    else
        excerpt_append_literal(out, value, language->quote, VALUE_MAX_BYTES);
}

void append_values(buffer *out, const dialect *language, const catalog_column *column,
                   const text_list *values, size_t most)
{
    for (size_t i = 0; i < values->count && i < most; i++) {
        buffer_append_text(out, i > 0 ? ", " : "");
        append_value(out, language, column, values->items[i]);
    }
}

/* With no `row`, the names of the columns. */
static void append_row(buffer *out, const dialect *language, const catalog_table *table,
                       const size_t *row)
{
    size_t shown = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const catalog_column *column = &table->columns.items[i];
        if (!column_has_telling_cells(column))
            continue;
        buffer_append_text(out, shown++ ? ", " : "(");
        if (!row)
            buffer_append_text(out, column->sql_name);
        else if (*row >= column->cells.count || !column->cells.items[*row][0])
            buffer_append_text(out, "NULL");
        else
            append_value(out, language, column, column->cells.items[*row]);
    }
    buffer_append_char(out, ')');
}

void remark_add_rows(buffer *remarks, const dialect *language, const catalog_table *table)
{
    size_t count = table_code_rows(table);
    if (count == 0)
        return;
    buffer_append_text(remark_next(remarks), "rows ");
    append_row(remarks, language, table, NULL);
    size_t start = remarks->size;
    size_t row = 0;
    for (; row < count && remarks->size - start < ROWS_MAX_BYTES; row++) {
        buffer_append_text(remarks, row > 0 ? ", " : ": ");
        append_row(remarks, language, table, &row);
    }
    if (row < count)
        buffer_printf(remarks, " and %zu more", count - row);
}

static bool has_plain_keys(const catalog_path *path)
{
    for (size_t i = 0; i < path->keys.count; i++)
        if (strpbrk(path->keys.items[i], "[]. \"$"))
            return false;
    return path->keys.count > 0;
}

void append_path_expression(buffer *out, const dialect *language, const catalog_column *column,
                            const catalog_path *path)
{
    AUTO_FREE char *text = catalog_path_text(path);
    bool is_postgres = text_equal(language->name, "postgres");
    if (is_postgres && !text_list_has(&path->keys, "[]")) {
        buffer_append_text(out, column->sql_name);
        buffer_append_text(out, strstr(or_empty(column->type), "json") ? "" : "::jsonb");
        for (size_t i = 0; i < path->keys.count; i++) {
            buffer_append_text(out, i + 1 < path->keys.count ? "->" : "->>");
            excerpt_append_literal(out, path->keys.items[i], '\'', KEY_MAX_BYTES);
        }
    } else if (text_equal(language->name, "sqlite") && has_plain_keys(path)) {
        AUTO_FREE char *rooted = text_format("$.%s", text);
        buffer_printf(out, "%s->>", column->sql_name);
        excerpt_append_literal(out, rooted, '\'', KEY_MAX_BYTES);
    } else if (text_equal(language->name, "duckdb") && has_plain_keys(path)) {
        AUTO_FREE char *rooted = text_format("$.%s", text);
        buffer_printf(out, "json_extract_string(%s, ", column->sql_name);
        excerpt_append_literal(out, rooted, '\'', KEY_MAX_BYTES);
        buffer_append_char(out, ')');
    } else if (text_equal(language->name, "mysql") && has_plain_keys(path)) {
        AUTO_FREE char *rooted = text_format("$.%s", text);
        buffer_printf(out, "json_value(%s, ", column->sql_name);
        excerpt_append_literal(out, rooted, '\'', KEY_MAX_BYTES);
        buffer_append_char(out, ')');
    } else {
        buffer_printf(out, "%s at ", column->sql_name);
        excerpt_append_line(out, text, KEY_MAX_BYTES);
    }
}

void append_path_contents(buffer *out, const dialect *language, const catalog_path *path)
{
    buffer_append_text(out, " (");
    if (path->values.count > 0 && !text_equal(path->type, "boolean"))
        append_values(out, language, NULL, &path->values, PATH_VALUES_SHOWN);
    else
        excerpt_append_line(out, or_empty(path->type), VALUE_MAX_BYTES);
    if (path->values.count > PATH_VALUES_SHOWN)
        buffer_append_text(out, ", ...");
    if (path->percent < COMMON_PERCENT)
        buffer_printf(out, "; in %lld%% of rows", (long long)path->percent);
    buffer_append_char(out, ')');
}
