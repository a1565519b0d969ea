/* Holds what a caption says against the rows. */
#pragma once
#include "proto/table.h"

/* True when each number belongs to the row that is named with it, and the rows agree with each
 * claim of a most or a least. False also when that cannot be told. */
bool caption_is_borne_out(const char *caption, const table *rows, const char *question);
