#include "sql/doubt/look.h"
#include "common/text.h"
#include "sql/inspect.h"

const table *look_at(const sql_looker *self, const char *format, ...)
{
    if (!self->run)
        return NULL;
    AUTO_BUFFER buffer sql = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&sql, format, arguments);
    va_end(arguments);
    return self->run(self->context, sql.data);
}

static look_outcome outcome_of(const table *rows)
{
    if (!rows)
        return LOOK_UNKNOWN;
    return table_row_count(rows) > 0 ? LOOK_FOUND : LOOK_NOTHING;
}

look_outcome look_in_table(const sql_looker *self, const char *from, const char *condition)
{
    return outcome_of(look_at(self, "SELECT 1 FROM %s%s%s LIMIT 1", from,
                              condition ? " WHERE " : "", condition ? condition : ""));
}

const sql_expr *sql_behind_alias(const sql_expr *expr)
{
    return expr->output && !expr->source && expr->output->expr ? expr->output->expr : expr;
}

char *sql_span_text(const sql_query *query, sql_span span)
{
    return text_copy_size(query->text + span.start, span.end - span.start);
}

static void append_grouping(buffer *sql, const sql_query *query, const sql_select *select,
                            look_for sought)
{
    const char *before = " GROUP BY ";
    for (size_t i = 0; i < select->group_by.count; i++, before = ", ")
        buffer_printf(sql, "%s%.*s", before,
                      SQL_TEXT(query, sql_behind_alias(select->group_by.items[i])->span));
    if (sought.group_by)
        buffer_printf(sql, "%s%s", before, sought.group_by);
    buffer_printf(sql, " HAVING %s", sought.having);
}

look_outcome look_in_select(const sql_looker *self, const sql_query *query,
                            const sql_select *select, look_for sought)
{
    AUTO_BUFFER buffer sql = {0};
    if (query->root->ctes.count > 0)
        buffer_append(&sql, query->text, query->root->span.start);
    buffer_append_text(&sql, sought.having ? "SELECT count(*)" : "SELECT 1");
    if (select->sources.count > 0)
        buffer_printf(&sql, " FROM %.*s", SQL_TEXT(query, select->from));
    if (select->where)
        buffer_printf(&sql, " WHERE (%.*s)", SQL_TEXT(query, select->where->span));
    if (sought.where)
        buffer_printf(&sql, " %s %s", select->where ? "AND" : "WHERE", sought.where);
    if (sought.having)
        append_grouping(&sql, query, select, sought);
    return outcome_of(look_at(self, "%s LIMIT 1", sql.data));
}

look_outcome look_in_source(const sql_looker *self, const sql_query *query,
                            const sql_source *source, const char *condition)
{
    sql_select alone = *source->select;
    alone.from = source->span;
    alone.where = NULL;
    return look_in_select(self, query, &alone, (look_for){.where = condition});
}
