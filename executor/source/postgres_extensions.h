/* Which functions of PostgreSQL's extensions only compute a value. */
#pragma once
#include <stdbool.h>

bool postgres_extension_computes(const char *extension, const char *function, bool is_immutable);
