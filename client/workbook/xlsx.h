/* An answer as an Excel file. The rows pass through temporary files, so memory stays flat. */
#pragma once
#include "proto/message.h"

typedef struct xlsx xlsx;

/* Whether a sheet has room for all the rows that begin with this reply's, and they have no more
 * than `cells_max` cells. */
bool xlsx_has_room(const message *first, int64_t cells_max, failure *why);

/* `run` has an answer, and outlives the result. `path` is written by xlsx_finish. */
xlsx *xlsx_new(const char *path, const json_t *run, failure *why);
/* Adds the next row group, an encoded table. */
bool xlsx_add(xlsx *self, bytes *group, failure *why);
/* Nothing but xlsx_destroy may follow. */
bool xlsx_finish(xlsx *self, failure *why);
void xlsx_destroy(xlsx **self);
#define AUTO_XLSX __attribute__((cleanup(xlsx_destroy)))
