/* A table as a person in some time zone reads it. */
#pragma once
#include "proto/table.h"

/* A new table whose zoned times are written as in `zone`, such as 2026-09-01T00:00:00+09:00. NULL
 * when nothing would change, as when `zone` is NULL. It is for showing, and is never sent on. */
table *table_in_zone(const table *self, const char *zone);
