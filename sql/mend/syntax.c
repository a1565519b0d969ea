#include "sql/mend/syntax.h"
#include "common/memory.h"
#include "common/text.h"
#include "sql/mend/phrasebook.h"
#include <ctype.h>
#include <string.h>

static sql_span span_of(const sql_token *first, const sql_token *last)
{
    return (sql_span){first->span.start, last->span.end};
}

static bool is_set_operator(const sql_token *token)
{
    return sql_token_in(token, SQL_WORDS("union", "intersect", "except"));
}

static const sql_token *arm_start(const sql_token *token)
{
    return token + 1 + sql_token_is(token + 1, "all");
}

static bool follows_set_operator(const sql_token *select)
{
    return is_set_operator(select - 1 - sql_token_is(select - 1, "all"));
}

static void wrap_arm(mender *self, const sql_token *select)
{
    sql_replace(&self->edits, SQL_AT(select->span.start), "(");
    sql_replace(&self->edits, SQL_AT(sql_token_select_end(select)->span.end), ")");
}

static void mend_top(mender *self, const sql_token *select)
{
    const sql_token *top = select + 1 + sql_token_is(select + 1, "distinct");
    if (!sql_token_is(top, "top"))
        return;
    const sql_token *count = top + 1 + sql_token_is(top + 1, "(");
    const sql_token *after = top[1].partner + 1;
    const sql_token *last = sql_token_select_end(select);
    /* In a set operation, a LIMIT at the end would be that of the whole. */
    if (count->kind != SQL_TOKEN_NUMBER || after > count + 2 ||
        sql_token_in(after, SQL_WORDS("percent", "with")) || follows_set_operator(select) ||
        is_set_operator(last + 1))
        return;
    sql_replace(&self->edits, (sql_span){top->span.start, after->span.start}, "%s", "");
    sql_replace(&self->edits, SQL_AT(last->span.end), " LIMIT %s", count->text);
    mender_say(self, "rewrote TOP %s as LIMIT %s", count->text, count->text);
}

static bool has_limit(const sql_token *select)
{
    const sql_token *last = sql_token_select_end(select);
    for (const sql_token *token = select; token <= last; token = token->partner + 1)
        if (sql_token_is(token, "limit"))
            return true;
    return false;
}

/* Where the first arm has a LIMIT of its own, that of the last is the last arm's too. */
static void mend_limited_arms(mender *self, const sql_token *select)
{
    if (follows_set_operator(select) || !is_set_operator(sql_token_select_end(select) + 1) ||
        !has_limit(select))
        return;
    for (const sql_token *arm = select;; arm = arm_start(sql_token_select_end(arm) + 1)) {
        if (has_limit(arm))
            wrap_arm(self, arm);
        if (!is_set_operator(sql_token_select_end(arm) + 1))
            break;
    }
    mender_say(self, "kept each LIMIT with its own SELECT");
}

static void mend_fetch(mender *self, const sql_token *fetch)
{
    static const char *const rows[] = {"row", "rows", NULL};
    if (!sql_token_in(fetch + 1, SQL_WORDS("first", "next")))
        return;
    bool has_count = fetch[2].kind == SQL_TOKEN_NUMBER;
    const sql_token *noun = fetch + 2 + has_count;
    if (!sql_token_in(noun, rows) || !sql_token_is(noun + 1, "only"))
        return;
    const sql_token *skipped = fetch - 1 - sql_token_in(fetch - 1, rows);
    bool has_offset = skipped->kind == SQL_TOKEN_NUMBER && sql_token_is(skipped - 1, "offset");
    sql_replace(&self->edits, span_of(has_offset ? skipped - 1 : fetch, noun + 1), "LIMIT %s%s%s",
                has_count ? fetch[2].text : "1", has_offset ? " OFFSET " : "",
                has_offset ? skipped->text : "");
    mender_say_respelt(self, "FETCH FIRST");
}

static void mend_limit_comma(mender *self, const sql_token *limit)
{
    if (limit[1].kind != SQL_TOKEN_NUMBER || !sql_token_is(limit + 2, ",") ||
        limit[3].kind != SQL_TOKEN_NUMBER)
        return;
    sql_replace(&self->edits, span_of(limit + 1, limit + 3), "%s OFFSET %s", limit[3].text,
                limit[1].text);
    mender_say_respelt(self, "LIMIT with a comma");
}

static void requote(mender *self, const sql_token *token, const char *what)
{
    AUTO_FREE char *quoted = sql_quote(token->text, '"');
    /* A plain name stays bare, so that it still matches where it is used without quotes. */
    bool is_plain = token->quote == '\'' && isalpha((unsigned char)token->text[0]) &&
                    !token->text[strspn(token->text, "abcdefghijklmnopqrstuvwxyz_0123456789")];
    sql_replace(&self->edits, token->span, "%s", is_plain ? token->text : quoted);
    mender_say_respelt(self, what);
}

static void respell_word(mender *self, const sql_token *token, const phrasebook *book)
{
    for (const word_phrase *row = book->words; row->word; row++) {
        /* Only before a value is it surely the keyword, and not a name. */
        bool is_keyword = token->kind == SQL_TOKEN_SYMBOL || token[1].kind == SQL_TOKEN_STRING ||
                          sql_token_is(token + 1, "select");
        if (sql_token_is(token, row->word) && is_keyword &&
            sql_replace(&self->edits, token->span, "%s", row->own))
            mender_say_respelt(self, row->word);
    }
}

static void mend_token(mender *self, const sql_token *token, const phrasebook *book)
{
    if (sql_token_is(token, "select")) {
        mend_top(self, token);
        mend_limited_arms(self, token);
    } else if (sql_token_is(token, "fetch") && book->lacks_fetch) {
        mend_fetch(self, token);
    } else if (sql_token_is(token, "limit") && book->lacks_limit_comma) {
        mend_limit_comma(self, token);
    } else if (token->quote == '`' && !strchr(self->language->name_quotes, '`')) {
        requote(self, token, "names in backticks");
    } else if (token->quote == '\'' && sql_token_is(token - 1, "as") && book->lacks_text_aliases) {
        requote(self, token, "an alias in single quotes");
    } else {
        respell_word(self, token, book);
    }
}

void mend_syntax(mender *self)
{
    const phrasebook *book = phrasebook_of(self->language);
    for (const sql_token *token = self->tokens->items; token->kind != SQL_TOKEN_END; token++)
        mend_token(self, token, book);
}
