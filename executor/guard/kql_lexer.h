/* Splits KQL into tokens where Kusto's parser does, and refuses text that could be split two ways.
 */
#pragma once
#include "executor/guard/cursor.h"

typedef enum {
    KQL_END,
    KQL_WORD,        /* a name, a keyword or a number */
    KQL_QUOTED_NAME, /* ['name'] */
    KQL_LITERAL,     /* a string, a bare GUID, or the likes of datetime(...) */
    KQL_SYMBOL,      /* one character of punctuation */
} kql_token_kind;

typedef struct {
    kql_token_kind kind;
    size_t offset;
    /* A word, a symbol, or a name with its escapes decoded. One that does not fit is cut, and is
     * then longer than any name that the guard knows. */
    char text[64];
} kql_token;

/* Reads the token after any white space and comments. */
bool kql_next_token(cursor *input, kql_token *token);
