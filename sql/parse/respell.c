#include "sql/parse/respell.h"
#include "common/memory.h"
#include "sql/edit.h"
#include "sql/marks.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const sql_dialect *language;
    respelling out;
} writer;

/* What is known within one pair of brackets. */
typedef struct {
    bool has_select;
    bool in_from;
    bool awaits_on;
} level;

static bool is_unit(const sql_token *token)
{
    return sql_token_in(token, SQL_WORDS("year", "years", "quarter", "quarters", "month", "months",
                                         "week", "weeks", "day", "days", "hour", "hours", "minute",
                                         "minutes", "second", "seconds"));
}

const sql_token *respell_interval_end(const sql_token *first)
{
    if (!sql_token_is(first, "interval"))
        return NULL;
    const sql_token *amount = first + 1 + sql_token_is(first + 1, "-");
    if (amount->kind != SQL_TOKEN_STRING && amount->kind != SQL_TOKEN_NUMBER)
        return NULL;
    if (!is_unit(amount + 1))
        return amount->kind == SQL_TOKEN_STRING ? amount : NULL;
    return sql_token_is(amount + 2, "to") && is_unit(amount + 3) ? amount + 3 : amount + 1;
}

static bool starts_join(const sql_token *token)
{
    if (sql_token_in(token, SQL_WORDS("left", "right")))
        return !sql_token_is(token + 1, "("); /* they are functions too */
    return sql_token_in(token, SQL_WORDS(",", "join", "inner", "full", "cross", "natural"));
}

static bool is_natural_join(const sql_token *join)
{
    const sql_token *before = join - 1;
    while (sql_token_in(before, SQL_WORDS("inner", "left", "right", "full", "outer")))
        before--;
    return sql_token_is(before, "natural");
}

static bool holds_select(const sql_token *opening)
{
    const sql_token *first = opening + 1;
    if (!sql_token_is(first, "("))
        return sql_token_in(first, SQL_WORDS("select", "with", "values"));
    return holds_select(first) && sql_token_ends_from(first->partner + 1);
}

static bool may_be_alias(const sql_token *token)
{
    return !sql_token_ends_from(token) && !starts_join(token) &&
           !sql_token_in(token, SQL_WORDS("on", "using"));
}

/* SQLite's `a IS b` takes any value on its right. */
static bool compares_by_is(const sql_token *is)
{
    const sql_token *right = is + 1 + sql_token_is(is + 1, "not");
    return sql_token_is(is, "is") &&
           !sql_token_in(right, SQL_WORDS("null", "true", "false", "unknown", "distinct"));
}

static bool is_limit_with_comma(const sql_token *limit)
{
    return sql_token_is(limit, "limit") && limit[1].kind == SQL_TOKEN_NUMBER &&
           sql_token_is(limit + 2, ",");
}

static const char *mysql_spelling(const sql_token *token)
{
    if (sql_token_is(token, "div"))
        return "/";
    if (sql_token_is(token, "mod") && !sql_token_is(token + 1, "("))
        return "%";
    if (sql_token_in(token, SQL_WORDS("int", "integer")) &&
        sql_token_in(token - 1, SQL_WORDS("signed", "unsigned")))
        return "";
    if (sql_token_is(token + 1, "(") &&
        sql_token_in(token, SQL_WORDS("current_date", "current_time", "current_timestamp")))
        return "now";
    bool is_first_argument = is_unit(token) && sql_token_is(token - 1, "(");
    return is_first_argument && sql_token_in(token - 2, SQL_WORDS("timestampdiff", "timestampadd"))
               ? "''"
               : NULL;
}

/* NULL for a token that stays as it is. */
static const char *other_spelling(const writer *self, const sql_token *token)
{
    if (sql_token_is(token, "=="))
        return "=";
    if (is_limit_with_comma(token))
        return "offset";
    if (token[-1].kind == SQL_TOKEN_NUMBER && is_limit_with_comma(token - 2))
        return "limit";
    if (sql_token_is(token, "separator") && token[1].kind == SQL_TOKEN_STRING)
        return ",";
    if (sql_token_in(token, SQL_WORDS("glob", "regexp", "rlike", "match")) &&
        token[1].kind == SQL_TOKEN_STRING)
        return "like";
    if (self->language->has_postgres_tokens)
        return NULL;
    if (self->language->has_mysql_tokens && mysql_spelling(token))
        return mysql_spelling(token);
    if (sql_token_is(token, "cross") && sql_token_is(token + 1, "join"))
        return "";
    if (compares_by_is(token))
        return "is distinct from";
    return sql_token_is(token, "not") && sql_token_is(token - 1, "is") && compares_by_is(token - 1)
               ? ""
               : NULL;
}

/* An alias such as `year` needs AS before it in PostgreSQL, unless it is quoted. */
static bool is_name(const writer *self, const sql_token *token)
{
    if (token->kind == SQL_TOKEN_STRING)
        return sql_token_is(token - 1, "as");
    return token->kind == SQL_TOKEN_NAME || sql_token_in(token, self->language->plain_words) ||
           (!self->language->has_postgres_tokens && is_unit(token));
}

static void write_token(writer *self, const sql_token *token)
{
    buffer *text = &self->out.text;
    const char *other = other_spelling(self, token);
    if (other) {
        buffer_append_text(text, other);
    } else if (is_name(self, token)) {
        AUTO_FREE char *quoted = sql_quote(*token->text ? token->text : " ", '"');
        for (char *at = quoted; !token->quote && *at; at++)
            *at = (char)tolower((unsigned char)*at);
        buffer_append_text(text, quoted);
    } else if (token->kind == SQL_TOKEN_STRING) {
        buffer_append_text(text, "''");
    } else {
        buffer_append_text(text, token->kind == SQL_TOKEN_NUMBER ? "1" : token->text);
    }
}

static void start_token(writer *self, const sql_token *token)
{
    buffer_append_char(&self->out.text, ' ');
    self->out.starts[token - self->out.tokens->items] = self->out.text.size;
}

static void follow_clauses(writer *self, level *here, const sql_token *token)
{
    if (here->awaits_on && (starts_join(token) || sql_token_ends_from(token))) {
        buffer_append_text(&self->out.text, " on default");
        here->awaits_on = false;
    }
    if (sql_token_is(token, "select"))
        here->has_select = true;
    else if (sql_token_is(token, "from") && !sql_token_is(token - 1, "distinct"))
        here->in_from = here->has_select;
    else if (sql_token_ends_from(token))
        here->in_from = false;
    else if (sql_token_is(token, "join"))
        here->awaits_on = self->language->has_loose_joins && !is_natural_join(token);
    else if (sql_token_in(token, SQL_WORDS("on", "using")))
        here->awaits_on = false;
}

static void write_level(writer *self, const sql_token *token, const sql_token *end, level here);

static void write_brackets(writer *self, const sql_token *opening, const level *outside)
{
    bool is_source = outside->in_from &&
                     sql_token_in(opening - 1, SQL_WORDS("from", "join", ",", "lateral", "(")) &&
                     !(sql_token_is(opening - 1, "from") && sql_token_is(opening - 2, "distinct"));
    bool is_subquery = is_source && holds_select(opening);
    write_level(self, opening + 1, opening->partner, (level){.in_from = is_source && !is_subquery});
    start_token(self, opening->partner);
    write_token(self, opening->partner);
    if (is_subquery && !may_be_alias(opening->partner + 1))
        buffer_append_text(&self->out.text, " as \"" RESPELT_NO_ALIAS "\"");
}

static void write_level(writer *self, const sql_token *token, const sql_token *end, level here)
{
    for (; token < end; token++) {
        follow_clauses(self, &here, token);
        start_token(self, token);
        if (sql_token_starts_param(token)) {
            buffer_append_text(&self->out.text, sql_token_is(token - 1, "in") ? "($1)" : "$1");
            start_token(self, ++token);
            continue;
        }
        const sql_token *interval_end = respell_interval_end(token);
        if (interval_end) {
            buffer_append_text(&self->out.text, "''");
            while (token < interval_end)
                start_token(self, ++token);
            continue;
        }
        write_token(self, token);
        if (token->partner > token) {
            write_brackets(self, token, &here);
            token = token->partner;
        }
    }
    follow_clauses(self, &here, end);
}

respelling respell(const sql_tokens *tokens, const sql_dialect *language)
{
    writer self = {.language = language, .out.tokens = tokens};
    self.out.starts = memory_new(tokens->count + 1, sizeof *self.out.starts);
    write_level(&self, tokens->items, tokens->items + tokens->count, (level){0});
    return self.out;
}

void respelling_release(respelling *self)
{
    buffer_release(&self->text);
    free(self->starts);
}

const sql_token *respelling_token(const respelling *self, size_t location)
{
    size_t low = 0;
    for (size_t high = self->tokens->count; low + 1 < high;) {
        size_t middle = (low + high) / 2;
        if (self->starts[middle] <= location)
            low = middle;
        else
            high = middle;
    }
    return &self->tokens->items[low];
}
