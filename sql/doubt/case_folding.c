/* A search that means to ignore case, in a dialect that does so for A to Z alone. */
#include "sql/doubt/rules.h"
#include "sql/edit.h"
#include <string.h>
#include <utf8proc.h>

static bool changes_case(const sql_expr *expr)
{
    return expr_calls(expr, SQL_WORDS("lower", "upper")) && expr->args.count == 1;
}

static bool is_nocase(const sql_query *query, const sql_expr *expr)
{
    return expr->kind == SQL_OTHER && expr->args.count == 1 &&
           sql_token_is(sql_token_at(&query->tokens, expr->span.end - 1), "nocase");
}

static const sql_expr *as_stored(const sql_query *query, const sql_expr *expr)
{
    return changes_case(expr) || is_nocase(query, expr) ? expr->args.items[0] : expr;
}

static bool ignores_case(const sql_query *query, const sql_expr *test)
{
    if (test->args.count < 2)
        return false;
    if (test->kind == SQL_LIKE)
        return text_equal(test->text, "like");
    return sql_is_operator(test, "=") &&
           (changes_case(test->args.items[0]) || is_nocase(query, test->args.items[0]) ||
            is_nocase(query, test->args.items[1]));
}

static void append_letter(buffer *out, utf8proc_int32_t letter)
{
    utf8proc_uint8_t encoded[4];
    buffer_append(out, encoded, (size_t)utf8proc_encode_char(letter, encoded));
}

/* Writes a GLOB that matches the text in any case, and tells whether the dialect's folding would
 * not. */
static bool append_glob(buffer *out, const char *text, bool is_pattern)
{
    bool has_other_letters = false;
    utf8proc_int32_t letter;
    for (utf8proc_ssize_t size;
         *text && (size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &letter)) > 0;
         text += size) {
        bool is_cased = utf8proc_tolower(letter) != utf8proc_toupper(letter);
        has_other_letters |= is_cased && size > 1;
        if (is_pattern && (*text == '%' || *text == '_')) {
            buffer_append_char(out, *text == '%' ? '*' : '?');
        } else if (is_cased || strchr("*?[", *text)) {
            buffer_append_char(out, '[');
            append_letter(out, utf8proc_tolower(letter));
            append_letter(out, utf8proc_toupper(letter));
            buffer_append_char(out, ']');
        } else {
            append_letter(out, letter);
        }
    }
    return has_other_letters;
}

static bool misses_rows(const sql_answer *answer, const sql_expr *test)
{
    const sql_query *query = answer->query;
    const sql_expr *value = as_stored(query, test->args.items[0]);
    const sql_expr *sought = as_stored(query, test->args.items[1]);
    AUTO_BUFFER buffer glob = {0};
    if (sought->kind != SQL_STRING || !append_glob(&glob, sought->text, test->kind == SQL_LIKE))
        return false;
    if (value->kind != SQL_COLUMN || !value->source)
        return true;
    AUTO_FREE char *quoted = sql_quote(glob.data, '\'');
    /* Other spellings may be searched for beside it. */
    const sql_expr *whole =
        test->parent && test->parent->kind == SQL_OR && !test->is_negated ? test->parent : test;
    AUTO_FREE char *missed =
        text_format("%.*s GLOB %s AND %s(%.*s)", SQL_TEXT(query, value->span), quoted,
                    test->is_negated ? "" : "NOT ", SQL_TEXT(query, whole->span));
    return look_in_source(&answer->looker, query, value->source, missed) != LOOK_NOTHING;
}

void doubt_case_folding(const sql_answer *answer, doubt_list *found)
{
    const sql_query *query = answer->query;
    for (size_t i = 0; query->dialect->folds_ascii_only && i < query->exprs.count; i++) {
        const sql_expr *test = query->exprs.items[i];
        if (!ignores_case(query, test) || !misses_rows(answer, test))
            continue;
        doubt_add(found, DOUBT_CASE_FOLDING,
                  "%s misses rows that are written in another case, because this database ignores "
                  "case only for the letters A to Z. Search for each spelling: lower case, "
                  "capitalised and upper case.",
                  excerpt_of(query, test->span).text);
        return;
    }
}
