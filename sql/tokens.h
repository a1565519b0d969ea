/* A query's words, names, literals and symbols, without its comments. */
#pragma once
#include "sql/dialect.h"
#include <stddef.h>

/* Bytes of the query's text, from `start` up to but without `end`. */
typedef struct {
    size_t start, end;
} sql_span;

typedef enum {
    SQL_TOKEN_END,
    SQL_TOKEN_WORD, /* a keyword or a bare name */
    SQL_TOKEN_NAME, /* quoted, or beside a dot */
    SQL_TOKEN_STRING,
    SQL_TOKEN_NUMBER,
    SQL_TOKEN_SYMBOL,
} sql_token_kind;

typedef struct sql_token {
    sql_token_kind kind;
    sql_span span;
    const char *text; /* without its quotes */
    char quote;
    /* The other end of a bracket, or of CASE ... END. Any other token is its own partner. */
    const struct sql_token *partner;
} sql_token;

/* An END token stands before the first item and after the last, so a neighbour is always there. */
typedef struct {
    sql_token *items;
    size_t count;
    char *texts;
} sql_tokens;

/* False when a quote or a bracket is left open, or the text is too long. Release *out either way.
 * Backticks quote a name in every dialect, so that they can be mended. */
bool sql_tokens_read(const char *text, const sql_dialect *language, sql_tokens *out);
void sql_tokens_release(sql_tokens *self);
#define AUTO_TOKENS __attribute__((cleanup(sql_tokens_release)))

/* The token that holds this byte, or else the next one. */
const sql_token *sql_token_at(const sql_tokens *self, size_t offset);
/* Whether it is this word, in any case, or this symbol; or one of a list that ends in NULL. */
bool sql_token_is(const sql_token *self, const char *text);
bool sql_token_in(const sql_token *self, const char *const *texts);
/* The last token of the SELECT that starts at `first`, before any set operator. */
const sql_token *sql_token_select_end(const sql_token *first);
/* Whether it starts a clause that follows FROM, or ends the SELECT. */
bool sql_token_ends_from(const sql_token *self);
