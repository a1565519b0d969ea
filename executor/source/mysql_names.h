/* Writes names and strings as MySQL reads them. */
#pragma once
#include "common/buffer.h"

/* In backticks where it needs them. The caller frees it. */
char *mysql_spell_name(const char *name);
void mysql_append_string(buffer *sql, const char *text);
