/* Charts drawn with characters, on standard output. */
#pragma once
#include "proto/table.h"

/* Draws the answer's chart. Without one, it prints nothing. */
void print_plot(const json_t *answer, const table *rows);
