/* Formats of dates, from one function's codes to another's. */
#pragma once
#include "sql/mend/phrasebook.h"

/* The caller frees the result. NULL when some code has no counterpart. */
char *format_translate(const char *format, format_style from, format_style to);
