#include "sql/doubt/rules.h"
#include <ctype.h>
#include <string.h>

sql_excerpt excerpt_of(const sql_query *query, sql_span span)
{
    static const char more[] = "...";
    sql_excerpt out = {0};
    size_t size = 0;
    for (const char *at = query->text + span.start; at < query->text + span.end; at++) {
        bool starts_character = (*at & 0xC0) != 0x80;
        if (size + sizeof more + (starts_character ? 4 : 0) >= sizeof out.text) {
            memcpy(out.text + size, more, sizeof more);
            break;
        }
        if (!isspace((unsigned char)*at))
            out.text[size++] = *at;
        else if (size > 0 && out.text[size - 1] != ' ')
            out.text[size++] = ' ';
    }
    return out;
}

bool answer_is_hollow(const sql_answer *answer)
{
    const table *rows = answer->rows;
    if (table_row_count(rows) != 1)
        return table_row_count(rows) == 0;
    for (size_t column = 0; column < table_column_count(rows); column++) {
        double number;
        bool is_zero = table_cell_number(rows, 0, column, &number) && number == 0;
        if (!is_zero && table_cell(rows, 0, column).kind != CELL_NULL)
            return false;
    }
    return true;
}

bool doubts_have(const doubt_list *found, doubt_cause cause)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].cause == cause)
            return true;
    return false;
}

bool expr_contains(const sql_expr *expr, bool (*test)(const sql_expr *))
{
    bool contains = test(expr);
    for (size_t i = 0; !contains && i < expr->args.count; i++)
        contains = expr_contains(expr->args.items[i], test);
    return contains;
}

bool expr_is_group_aggregate(const sql_expr *expr)
{
    return expr->kind == SQL_CALL && expr->is_aggregate && !expr->is_windowed;
}

bool expr_calls(const sql_expr *expr, const char *const *names)
{
    return expr && expr->kind == SQL_CALL && text_in(expr->text, names);
}

bool expr_is_test_of_choice(const sql_expr *choice, size_t index)
{
    if (expr_calls(choice, SQL_WORDS("iif", "if")))
        return index == 0;
    if (choice->kind != SQL_CASE)
        return false;
    size_t first_when = choice->has_subject;
    return index < first_when || ((index - first_when) % 2 == 0 && index + 1 < choice->args.count);
}
