#include "sql/doubt/literals.h"
#include "sql/doubt/rules.h"
#include <stdlib.h>
#include <string.h>

enum { TEXTS_MAX = 16, EVIDENCE_VALUES_MAX = 10 };

static bool is_json_path(const sql_expr *expr)
{
    return sql_is_operator(expr, "->>") || sql_is_operator(expr, "->") ||
           sql_is_operator(expr, "#>>") || sql_is_call(expr, "json_extract");
}

static bool holds_words(const catalog_column *column)
{
    const char *type = column->type ? column->type : "";
    bool is_text = !type[0] || strcasestr(type, "char") || strcasestr(type, "text") ||
                   strcasestr(type, "clob") || strcasestr(type, "string");
    return column->labels.count > 0 ||
           (is_text && column->form == STORED_PLAINLY && !strchr(type, '['));
}

/* The stored column of words that the value is read from, or NULL. */
static const sql_expr *column_in(const sql_expr *value)
{
    const sql_expr *inner = value;
    bool has_path = false;
    for (; inner->args.count > 0 &&
           (is_json_path(inner) || expr_calls(inner, SQL_WORDS("lower", "upper", "trim", "btrim")));
         inner = inner->args.items[0])
        has_path |= is_json_path(inner);
    if (inner->kind != SQL_COLUMN || !inner->origin.column || inner->origin.column->is_secret)
        return NULL;
    bool can_look = inner == value || (inner->source && inner->source->kind == SQL_TABLE);
    return can_look && (has_path || holds_words(inner->origin.column)) ? inner : NULL;
}

/* That no row has some date, or an empty text, says nothing of how values are spelt. */
static bool is_name_like(const sql_expr *literal)
{
    if (literal->kind != SQL_STRING || literal->is_implicit)
        return false;
    const char *text = literal->text;
    return text[strspn(text, " %")] && !(strspn(text, "0123456789") == 4 && text[4] == '-');
}

static bool is_listed(const catalog_column *column, const char *text)
{
    return text_list_has(&column->samples, text) || text_list_has(&column->values, text) ||
           text_list_has(&column->labels, text);
}

static void consider(sql_sought_texts *found, const sql_expr *test, const sql_expr *value,
                     const sql_expr *literal)
{
    const sql_expr *column =
        found->count < TEXTS_MAX && is_name_like(literal) ? column_in(value) : NULL;
    if (column && !(column == value && is_listed(column->origin.column, literal->text)))
        *LIST_ADD(found) = (sql_sought_text){test, value, column, literal};
}

sql_sought_texts sql_unconfirmed_texts(const sql_query *query)
{
    sql_sought_texts found = {0};
    for (size_t i = 0; i < query->exprs.count; i++) {
        const sql_expr *test = query->exprs.items[i];
        sql_expr *const *args = test->args.items;
        if (test->args.count < 2)
            continue;
        if (sql_is_operator(test, "=") || sql_is_operator(test, "<>")) {
            consider(&found, test, args[0], args[1]);
            consider(&found, test, args[1], args[0]);
        }
        for (size_t at = 1; test->kind == SQL_IN && at < test->args.count; at++)
            consider(&found, test, args[0], args[at]);
        for (size_t at = 1; test->has_subject && at + 1 < test->args.count; at += 2)
            consider(&found, test, args[0], args[at]);
        /* A pattern among alternatives, or one that excludes, is often written just in case. */
        if (test->kind == SQL_LIKE && !test->is_negated &&
            !(test->parent && test->parent->kind == SQL_OR))
            consider(&found, test, args[0], args[1]);
    }
    return found;
}

look_outcome sql_look_for_text(const sql_looker *looker, const sql_query *query,
                               const sql_sought_text *sought)
{
    const sql_origin *origin = &sought->column->origin;
    const sql_source *source = sought->column->source;
    bool is_like = sought->test->kind == SQL_LIKE;
    if (sought->value == sought->column && !is_like) {
        AUTO_FREE char *equals = text_format("%s = %.*s", origin->column->sql_name,
                                             SQL_TEXT(query, sought->literal->span));
        return look_in_table(looker, origin->table->sql_name, equals);
    }
    if (!source || source->kind != SQL_TABLE)
        return LOOK_UNKNOWN;
    AUTO_FREE char *from = sql_span_text(query, source->span);
    AUTO_FREE char *test = is_like
                               ? sql_span_text(query, sought->test->span)
                               : text_format("%.*s = %.*s", SQL_TEXT(query, sought->value->span),
                                             SQL_TEXT(query, sought->literal->span));
    return look_in_table(looker, from, test);
}

/* A CASE that gives each code a label may well list one that is not in use. */
static bool is_among_cases(const sql_sought_text *sought)
{
    enum { SUBJECT_WHEN_THEN_ELSE = 4 };
    return sought->test->has_subject && sought->test->args.count > SUBJECT_WHEN_THEN_ELSE;
}

static bool is_missing(const sql_answer *answer, const sql_sought_text *sought)
{
    if (is_among_cases(sought))
        return false;
    look_outcome seen = sql_look_for_text(&answer->looker, answer->query, sought);
    if (seen != LOOK_UNKNOWN)
        return seen == LOOK_NOTHING;
    /* The catalog may be older than the value, so the result has to agree with it. */
    return sought->value == sought->column && sought->test->kind != SQL_LIKE &&
           sought->column->origin.column->is_complete && answer_is_hollow(answer);
}

static char *describe_values(const catalog_column *column)
{
    const text_list *known = column->labels.count > 0 ? &column->labels : &column->samples;
    if (known->count == 0)
        return NULL;
    bool is_all = known->count <= EVIDENCE_VALUES_MAX &&
                  (known == &column->labels || (column->is_complete && column->values.count == 0));
    buffer out = {0};
    buffer_append_text(&out, is_all ? "Its values are " : "It holds values such as ");
    for (size_t i = 0; i < known->count && i < (is_all ? EVIDENCE_VALUES_MAX : 3); i++)
        buffer_printf(&out, "%s'%.80s'", i > 0 ? ", " : "", known->items[i]);
    buffer_append_char(&out, '.');
    return buffer_take(&out);
}

static void add_doubt(const sql_query *query, const sql_sought_text *sought, doubt_list *found)
{
    const sql_origin *origin = &sought->column->origin;
    bool is_bare = sought->value == sought->column;
    doubt *added =
        doubt_add(found, DOUBT_NO_SUCH_VALUE,
                  "No row of %s has %s %s %s, so it may be stored under another spelling.",
                  origin->table->name,
                  is_bare ? origin->column->name : excerpt_of(query, sought->value->span).text,
                  sought->test->kind == SQL_LIKE ? "like" : "=",
                  excerpt_of(query, sought->literal->span).text);
    if (holds_words(origin->column))
        added->evidence = describe_values(origin->column);
}

void doubt_values(const sql_answer *answer, doubt_list *found)
{
    if (doubts_have(found, DOUBT_CASE_FOLDING))
        return;
    sql_sought_texts texts = sql_unconfirmed_texts(answer->query);
    for (size_t i = 0; i < texts.count && !doubts_have(found, DOUBT_NO_SUCH_VALUE); i++)
        if (is_missing(answer, &texts.items[i]))
            add_doubt(answer->query, &texts.items[i], found);
    free(texts.items);
}
