/* Splits ES|QL into tokens. As in Elasticsearch, the rules depend on the command being read. */
#pragma once
#include "executor/guard/cursor.h"

typedef enum {
    ESQL_IN_EXPRESSION,
    ESQL_IN_SOURCES, /* index and policy names, in which backticks and most symbols are ordinary */
    ESQL_IN_PROMQL,
} esql_mode;

typedef enum {
    ESQL_END,
    ESQL_WORD,        /* a keyword, a number, or an unquoted name */
    ESQL_QUOTED_NAME, /* in backticks */
    ESQL_STRING,
    ESQL_SYMBOL, /* one character of punctuation, or :: */
} esql_token_kind;

typedef struct {
    esql_token_kind kind;
    size_t offset;
    const char *text; /* in the query, with its quotes */
    size_t size;
} esql_token;

/* Reads the token after any white space and comments. */
bool esql_next_token(cursor *input, esql_mode mode, esql_token *token);

/* In any letter case. */
bool esql_token_is_word(const esql_token *token, const char *word);
bool esql_token_is_symbol(const esql_token *token, const char *any_of);
