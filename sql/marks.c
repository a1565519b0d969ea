#include "sql/marks.h"
#include "common/json.h"
#include "common/text.h"
#include <stdlib.h>
#include <string.h>

/* SQLite's own limit, and the lowest of any engine. */
enum { VALUES_MAX = 32766 };

typedef struct {
    const sql_dialect *language;
    mark_style style;
    const json_t *params;
    json_t *numbers; /* by name, the number of its first value; 0 where that cannot serve again */
    buffer text;
    marked_query *out;
} marker;

bool sql_token_starts_param(const sql_token *colon)
{
    const sql_token *before = colon - 1;
    bool follows_operand = before->kind != SQL_TOKEN_END && before->span.end == colon->span.start &&
                           (before->kind != SQL_TOKEN_SYMBOL || param_cannot_follow(*before->text));
    return sql_token_is(colon, ":") && !follows_operand && colon[1].kind == SQL_TOKEN_WORD &&
           colon[1].span.start == colon->span.end;
}

static bool refuse(failure *why, const char *name, const char *problem)
{
    fail(why, KIND_INVALID_SQL, "the parameter :%.80s %s", name, problem);
    return failure_explain(why, CAUSE_SYNTAX, name);
}

/* It would take the value of whichever :name has its number. */
static bool is_engines_mark(const marker *self, const sql_token *token)
{
    if (token->kind != SQL_TOKEN_SYMBOL)
        return false;
    bool has_such_operators = self->language->has_postgres_tokens;
    return strpbrk(token->text, has_such_operators ? "$" : "$?@") != NULL;
}

static void write_mark(marker *self, size_t number)
{
    if (self->style == MARKS_PLAIN)
        buffer_append_char(&self->text, '?');
    else
        buffer_printf(&self->text, "%c%zu", self->style == MARKS_DOLLAR ? '$' : '?', number);
}

/* PostgreSQL takes two expressions for the same, as GROUP BY needs, only if their marks are. */
static void write_values(marker *self, const char *name, const json_t *value)
{
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    size_t first = self->style == MARKS_PLAIN ? 0 : (size_t)field_integer(self->numbers, name, 0);
    if (first == 0) {
        first = self->out->values.count + 1;
        for (size_t i = 0; i < count; i++)
            bound_values_add(&self->out->values,
                             json_is_array(value) ? json_array_get(value, i) : value);
        field_set_integer(self->numbers, name, (int64_t)first);
    }
    for (size_t i = 0; i < count; i++) {
        buffer_append_text(&self->text, i > 0 ? ", " : "");
        write_mark(self, first + i);
    }
}

/* As in `:country IS NULL OR country = :country`. */
static bool is_only_tested_for_null(const sql_token *colon)
{
    return sql_token_in(colon - 1, SQL_WORDS("(", ",", "select", "where", "on", "having", "when",
                                             "and", "or", "not")) &&
           sql_token_is(colon + 2, "is") &&
           sql_token_is(colon + 3 + sql_token_is(colon + 3, "not"), "null");
}

/* PostgreSQL can guess no type there, so this use gets a value of its own and a cast. */
static void write_tested(marker *self, const char *name, const json_t *value)
{
    bound_values_add(&self->out->values, json_is_array(value) ? json_true() : value);
    write_mark(self, self->out->values.count);
    if (self->style == MARKS_DOLLAR)
        buffer_append_text(&self->text, "::text");
    if (!field(self->numbers, name))
        field_set_integer(self->numbers, name, 0);
}

static bool write_param(marker *self, const sql_token *colon, failure *why)
{
    const char *name = colon[1].text;
    const json_t *value = json_object_get(self->params, name);
    if (!value)
        return refuse(why, name, "has no value");
    bool lacks_brackets = sql_token_is(colon - 1, "in");
    bool is_enclosed = (sql_token_is(colon - 1, "[") ||
                        (sql_token_is(colon - 1, "(") && sql_token_is(colon - 2, "in"))) &&
                       colon[-1].partner == colon + 2;
    if (is_only_tested_for_null(colon)) {
        write_tested(self, name, value);
    } else if (json_is_array(value) && !lacks_brackets && !is_enclosed) {
        return refuse(why, name, "is a list, so it belongs in IN (...)");
    } else {
        buffer_append_text(&self->text, lacks_brackets ? "(" : "");
        write_values(self, name, value);
        buffer_append_text(&self->text, lacks_brackets ? ")" : "");
    }
    return self->out->values.count <= VALUES_MAX || refuse(why, name, "brings too many values");
}

static bool write_query(marker *self, const char *query, const sql_tokens *tokens, failure *why)
{
    size_t copied = 0;
    for (const sql_token *at = tokens->items; at->kind != SQL_TOKEN_END; at++) {
        if (is_engines_mark(self, at)) {
            fail(why, KIND_INVALID_SQL, "write a parameter as :name, and not with %s", at->text);
            failure_explain(why, CAUSE_NOT_ALLOWED, NULL);
            return failure_locate(why, at->span.start);
        }
        if (!sql_token_starts_param(at))
            continue;
        buffer_append(&self->text, query + copied, at->span.start - copied);
        size_t start = self->text.size;
        if (!write_param(self, at, why))
            return failure_locate(why, at->span.start);
        copied = at[1].span.end;
        *LIST_ADD(&self->out->places) =
            (mark_place){{at->span.start, copied}, {start, self->text.size}};
    }
    buffer_append_text(&self->text, query + copied);
    return true;
}

/* `name = ':name'` would run, and give a plausible answer to another question. */
static bool check_none_is_quoted(const marker *self, const char *query, failure *why)
{
    const char *name;
    json_t *unused;
    json_object_foreach ((json_t *)self->params, name, unused)
        if (!field(self->numbers, name) && param_is_mentioned(query, name))
            return refuse(why, name, "stands only inside quotes or a comment, where it is text");
    return true;
}

bool sql_mark(const char *query, const sql_dialect *language, mark_style style,
              const json_t *params, marked_query *out, failure *why)
{
    *out = (marked_query){0};
    AUTO_TOKENS sql_tokens tokens = {0};
    if (!sql_tokens_read(query, language, &tokens)) {
        fail(why, KIND_INVALID_SQL,
             "a query with parameters must close its quotes and brackets, and keep within 64 KiB "
             "and 100 nested brackets");
        return failure_explain(why, CAUSE_SYNTAX, NULL);
    }
    json_auto_t *numbers = json_object();
    marker self = {language, style, params, numbers, .out = out};
    bool written = write_query(&self, query, &tokens, why);
    out->text = buffer_take(&self.text);
    return written && check_none_is_quoted(&self, query, why);
}

size_t marked_query_origin(const marked_query *self, size_t offset)
{
    for (size_t i = self->places.count; i-- > 0;) {
        const mark_place *place = &self->places.items[i];
        if (offset >= place->marked.end)
            return place->written.end + offset - place->marked.end;
        if (offset >= place->marked.start)
            return place->written.start;
    }
    return offset;
}

void marked_query_release(marked_query *self)
{
    free(self->text);
    bound_values_release(&self->values);
    free(self->places.items);
    *self = (marked_query){0};
}
