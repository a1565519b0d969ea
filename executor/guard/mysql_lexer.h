/* Splits MySQL's text as the server does in utf8mb4, with backslash escapes and without
 * ANSI_QUOTES. Whatever MySQL and MariaDB might split in another way is refused. */
#pragma once
#include "executor/guard/cursor.h"
#include "proto/shape.h"

typedef enum {
    MYSQL_TOKEN_END,
    MYSQL_TOKEN_WORD, /* a keyword or a bare name */
    MYSQL_TOKEN_NAME, /* in backticks, or after a dot */
    MYSQL_TOKEN_STRING,
    MYSQL_TOKEN_NUMBER,
    MYSQL_TOKEN_SYMBOL, /* one character, or || */
} mysql_token_kind;

typedef struct {
    mysql_token_kind kind;
    size_t offset;
    char *text; /* a name is without its backticks; "" for a string */
} mysql_token;

typedef struct {
    cursor in;
    /* Two END tokens stand before `first`, and two after the last token, so that a rule may look
     * that far. Parentheses are balanced. */
    const mysql_token *first;
    LIST_OF(mysql_token) all;
} mysql_tokens;

/* Borrows the query and `why`. Release *out after a failure too. */
bool mysql_tokens_read(const char *query, size_t size, mysql_tokens *out, failure *why);
void mysql_tokens_release(mysql_tokens *self);
#define AUTO_MYSQL_TOKENS __attribute__((cleanup(mysql_tokens_release)))

/* Whether it is this keyword, in any case, or this symbol. */
bool mysql_token_is(const mysql_token *self, const char *text);
/* The same for any of some lower-case words, each with a space before and after it. */
bool mysql_token_in(const mysql_token *self, const char *words);
/* Whether it could name something. */
bool mysql_token_is_name(const mysql_token *self);
/* Whether `word`, in any case, is one of such words. */
bool mysql_word_in(const char *word, const char *words);
