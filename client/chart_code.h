/* Python that draws an answer, for a sandbox to run: only that has matplotlib. */
#pragma once
#include "proto/table.h"

/* The code saves the run's chart, or else its first rows, as `file_name`. */
bool chart_code_append(buffer *code, const json_t *run, const table *rows, const char *file_name,
                       failure *why);
