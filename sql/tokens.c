#include "sql/tokens.h"
#include "common/memory.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { TEXT_MAX_BYTES = 64 << 10, NESTING_MAX = 100 };

static const char OPERATOR_CHARACTERS[] = "+-*/<>=~!@#%^&|?";

typedef struct {
    const sql_dialect *language;
    const char *at;
    char *unused_text;
} lexer;

static bool starts_word(char character)
{
    return isalpha((unsigned char)character) || character == '_' || (character & 0x80);
}

static bool continues_word(char character)
{
    return starts_word(character) || isdigit((unsigned char)character) || character == '$';
}

static bool starts_comment(const lexer *self, const char *at)
{
    bool is_mysql = self->language->has_mysql_tokens;
    if (at[0] == '-' && at[1] == '-')
        return !is_mysql || (unsigned char)at[2] <= ' ';
    return (at[0] == '/' && at[1] == '*') || (is_mysql && at[0] == '#');
}

static void skip_block_comment(lexer *self)
{
    self->at += 2;
    for (size_t depth = 1; depth > 0 && *self->at;) {
        bool closes = strncmp(self->at, "*/", 2) == 0;
        bool opens = self->language->has_postgres_tokens && strncmp(self->at, "/*", 2) == 0;
        depth = depth + opens - closes;
        self->at += opens || closes ? 2 : 1;
    }
}

static void skip_blanks(lexer *self)
{
    while (starts_comment(self, self->at += strspn(self->at, " \t\r\n\f")))
        if (*self->at != '/')
            self->at += strcspn(self->at, "\n");
        else
            skip_block_comment(self);
}

static void take(lexer *self, size_t size)
{
    self->unused_text = mempcpy(self->unused_text, self->at, size);
    self->at += size;
}

/* From the opening quote. */
static bool take_quoted(lexer *self, bool has_escapes)
{
    char closing = *self->at == '[' ? ']' : *self->at;
    for (self->at++; *self->at; take(self, 1))
        if (has_escapes && self->at[0] == '\\' && self->at[1])
            self->at++;
        else if (*self->at == closing && (*++self->at != closing || closing == ']'))
            return true;
    return false;
}

/* The size of the $tag$ at `at`, or 0. */
static size_t dollar_tag_size(const char *at)
{
    size_t size = 1;
    while (at[size] != '$' && continues_word(at[size]))
        size++;
    return at[size] == '$' ? size + 1 : 0;
}

static bool take_dollar_quoted(lexer *self, size_t tag_size)
{
    const char *body = self->at + tag_size;
    const char *closing = memmem(body, strlen(body), self->at, tag_size);
    if (!closing)
        return false;
    self->at = body;
    take(self, (size_t)(closing - body));
    self->at += tag_size;
    return true;
}

static size_t word_size(const char *at)
{
    size_t size = 0;
    while (continues_word(at[size]))
        size++;
    return size;
}

static size_t number_size(const char *at)
{
    size_t size = 0;
    while (continues_word(at[size]) || at[size] == '.' ||
           ((at[size] == '+' || at[size] == '-') && tolower((unsigned char)at[size - 1]) == 'e'))
        size++;
    return size;
}

/* `a<-1` compares with -1. Only PostgreSQL has operators that end in a sign. */
static size_t symbol_size(const lexer *self)
{
    const char *at = self->at;
    if (strncmp(at, "::", 2) == 0)
        return 2;
    size_t size = 0;
    bool may_end_in_sign = false;
    for (; at[size] && strchr(OPERATOR_CHARACTERS, at[size]) && !starts_comment(self, at + size);
         size++)
        may_end_in_sign |= self->language->has_postgres_tokens && strchr("~!@#%^&|?", at[size]);
    while (size > 1 && !may_end_in_sign && (at[size - 1] == '+' || at[size - 1] == '-'))
        size--;
    return size ? size : 1;
}

static bool has_string_prefix(const char *at)
{
    return strchr("eExXbBnN", at[0]) && at[1] == '\'';
}

static bool take_token(lexer *self, sql_token *token)
{
    char first = *self->at;
    bool is_postgres = self->language->has_postgres_tokens;
    bool is_mysql = self->language->has_mysql_tokens;
    if (first == '\'' || has_string_prefix(self->at)) {
        self->at += first != '\'';
        token->kind = SQL_TOKEN_STRING;
        token->quote = '\'';
        return take_quoted(self, is_mysql || (is_postgres && (first == 'e' || first == 'E')));
    }
    if (first == '`' || strchr(self->language->name_quotes, first)) {
        token->kind = SQL_TOKEN_NAME;
        token->quote = first;
        return take_quoted(self, is_mysql && first == '"');
    }
    if (first == '$' && is_postgres && dollar_tag_size(self->at)) {
        token->kind = SQL_TOKEN_STRING;
        token->quote = first;
        return take_dollar_quoted(self, dollar_tag_size(self->at));
    }
    if (isdigit((unsigned char)self->at[first == '.'])) {
        token->kind = SQL_TOKEN_NUMBER;
        take(self, number_size(self->at));
    } else if (starts_word(first)) {
        token->kind = SQL_TOKEN_WORD;
        take(self, word_size(self->at));
    } else {
        token->kind = SQL_TOKEN_SYMBOL;
        take(self, symbol_size(self));
    }
    return true;
}

static bool closes(const sql_token *opening, const sql_token *token)
{
    return sql_token_is(token, *opening->text == '(' ? ")" : *opening->text == '[' ? "]" : "end");
}

static bool pair_up(sql_tokens *self)
{
    sql_token *open[NESTING_MAX];
    size_t depth = 0;
    for (sql_token *token = self->items; token < self->items + self->count; token++) {
        token->partner = token;
        if (token->kind == SQL_TOKEN_WORD &&
            (sql_token_is(token - 1, ".") || sql_token_is(token + 1, ".")))
            token->kind = SQL_TOKEN_NAME;
        if (sql_token_in(token, SQL_WORDS("(", "[", "case"))) {
            if (depth == NESTING_MAX)
                return false;
            open[depth++] = token;
        } else if (depth > 0 && closes(open[depth - 1], token)) {
            token->partner = open[--depth];
            open[depth]->partner = token;
        } else if (sql_token_in(token, SQL_WORDS(")", "]"))) {
            return false;
        }
    }
    return depth == 0;
}

bool sql_tokens_read(const char *text, const sql_dialect *language, sql_tokens *out)
{
    *out = (sql_tokens){0};
    size_t size = strnlen(text, TEXT_MAX_BYTES + 1);
    if (size > TEXT_MAX_BYTES)
        return false;
    out->texts = memory_resize(NULL, size + 1, 2);
    out->items = (sql_token *)memory_resize(NULL, size + 2, sizeof *out->items) + 1;
    out->items[-1] = (sql_token){.text = "", .partner = &out->items[-1]};
    lexer self = {.language = language, .at = text, .unused_text = out->texts};
    for (skip_blanks(&self); *self.at; skip_blanks(&self)) {
        sql_token *token = &out->items[out->count++];
        *token = (sql_token){.span.start = (size_t)(self.at - text), .text = self.unused_text};
        if (!take_token(&self, token))
            return false;
        *self.unused_text++ = '\0';
        token->span.end = (size_t)(self.at - text);
    }
    sql_token *end = &out->items[out->count];
    *end = (sql_token){.span = {size, size}, .text = "", .partner = end};
    return pair_up(out);
}

void sql_tokens_release(sql_tokens *self)
{
    if (self->items)
        free(self->items - 1);
    free(self->texts);
    *self = (sql_tokens){0};
}

const sql_token *sql_token_at(const sql_tokens *self, size_t offset)
{
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (self->items[middle].span.end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return &self->items[low];
}

bool sql_token_is(const sql_token *self, const char *text)
{
    /* The first letters nearly always differ, and comparing them here saves the call. */
    return (self->kind == SQL_TOKEN_WORD || self->kind == SQL_TOKEN_SYMBOL) &&
           (*self->text | 0x20) == (*text | 0x20) && strcasecmp(self->text, text) == 0;
}

bool sql_token_in(const sql_token *self, const char *const *texts)
{
    for (; *texts; texts++)
        if (sql_token_is(self, *texts))
            return true;
    return false;
}

static bool ends_select(const sql_token *token)
{
    return token->kind == SQL_TOKEN_END || token->partner < token ||
           sql_token_in(token, SQL_WORDS(";", "union", "intersect", "except"));
}

const sql_token *sql_token_select_end(const sql_token *first)
{
    const sql_token *token = first;
    while (!ends_select(token))
        token = token->partner + 1;
    return token - 1;
}

bool sql_token_ends_from(const sql_token *self)
{
    return ends_select(self) || sql_token_in(self, SQL_WORDS("where", "group", "having", "window",
                                                             "order", "limit", "offset", "fetch"));
}
