/* A place in a query's text, for the KQL and ES|QL tokenisers, and refusals that name a place. */
#pragma once
#include "common/failure.h"

enum { CURSOR_NESTING_MAX = 200 };

typedef struct {
    const char *text;
    size_t size;
    size_t at;
    failure *why;
} cursor;

/* Refuses a query that is too long, is not UTF-8 or holds a NUL before query[size]. */
bool cursor_start(cursor *self, const char *query, size_t size, failure *why);

/* The byte `ahead` of the cursor, or NUL past the end. */
char cursor_peek(const cursor *self, size_t ahead);
/* Whether that byte is one of `set`. */
bool cursor_peek_in(const cursor *self, size_t ahead, const char *set);
bool cursor_sees(const cursor *self, const char *text);
/* Steps over `text` if it comes next. */
bool cursor_take(cursor *self, const char *text);
/* Steps over ASCII letters, digits and underscores, and returns how many there were. */
size_t cursor_take_word(cursor *self);

/* Fails with invalid_sql, adding the line and column of `offset` to the message. */
__attribute__((format(printf, 4, 5))) bool cursor_refuse(const cursor *self, failure_cause cause,
                                                         size_t offset, const char *format, ...);
/* Refuses the character at the cursor, which begins no token. */
bool cursor_refuse_character(const cursor *self, const char *advice);
