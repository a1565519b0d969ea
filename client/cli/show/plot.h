/* Charts drawn with characters, on standard output. */
#pragma once
#include "proto/table.h"

/* Draws an answer whose format is bar, pie, line or scatter. Any other prints nothing. */
void print_plot(const table *rows, const char *format);
