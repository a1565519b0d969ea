/* BIRD's rule for a right answer: equal sets of rows, as Python compares tuples. */
#pragma once
#include "common/digest.h"
#include "proto/table.h"

/* Ignores the order of rows, repeated rows and column names, but not the order of columns. Numbers
 * are equal when their exact values are, whatever their types: 1 and 1.0, but never 1 and '1'. */
digest row_set_digest(const table *rows);
