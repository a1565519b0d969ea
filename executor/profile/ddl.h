/* Splits the text of a definition into tokens, as far as SQL's dialects agree. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef enum { DDL_END, DDL_WORD, DDL_QUOTED, DDL_STRING, DDL_NUMBER, DDL_SIGN } ddl_kind;

typedef struct {
    ddl_kind kind;
    const char *start;
    size_t size;
} ddl_token;

/* Reads the token at *at, after any space and comments, and moves past it. */
ddl_token ddl_next(const char **at);
/* Whether it is this keyword, in any case, or this sign. */
bool ddl_is(ddl_token token, const char *text);
/* Its text without quotes. The caller frees it. */
char *ddl_text(ddl_token token);

/* Whether `sql` holds the name, quoted or not, in any case. */
bool ddl_mentions(const char *sql, const char *name);
bool ddl_has_string(const char *sql);
/* `sql` on one line and without comments. The caller frees it. */
char *ddl_tidy(const char *sql);
