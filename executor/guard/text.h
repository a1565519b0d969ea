/* What holds for a query's text in every dialect. */
#pragma once
#include "common/failure.h"

/* Refuses a query that is too long, is not UTF-8 or holds a NUL. */
bool query_text_check(const char *query, size_t size, failure *why);
/* Adds the line and column of a byte offset to the message in *why, and returns false. A negative
 * offset adds nothing. */
bool query_locate(const char *query, long offset, failure *why);
/* The byte offset of a character, counted from 1 as PostgreSQL does; -1 for position 0. */
long query_offset_of(const char *query, long position);
