/* What holds for a query's text in every dialect. */
#pragma once
#include "common/failure.h"

/* Refuses a query that is too long, is not UTF-8 or holds a NUL. */
bool query_text_check(const char *query, size_t size, failure *why);
/* Fails with invalid_sql and a cause. */
__attribute__((format(printf, 3, 4))) bool query_refuse(failure *why, failure_cause cause,
                                                        const char *format, ...);
/* Gives *why a byte offset, adds its line and column to the message, and returns false. A negative
 * offset adds nothing. */
bool query_locate(const char *query, long offset, failure *why);
/* The same, in place of where an earlier query_locate has put it. */
bool query_relocate(const char *query, size_t offset, failure *why);
/* The byte offset of a character, counted from 1 as PostgreSQL does; -1 for position 0. */
long query_offset_of(const char *query, long position);
