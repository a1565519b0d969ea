/* The first rows of a table, few and short enough for a run's record and for a prompt. */
#pragma once
#include "proto/shape.h"

struct table;

typedef struct {
    text_list columns;
    json_t *rows;  /* an array of arrays of cells */
    bool has_more; /* rows or columns were left out */
} table_preview;

extern const shape table_preview_shape;

/* At most `rows_max` rows, and fewer if they are long. The caller destroys the result. */
table_preview *preview_new(const struct table *rows, size_t rows_max);
void preview_destroy(table_preview **self);

/* A small query that a model asked to see, and what came of it: rows, an error, or with an older
 * executor neither. */
typedef struct {
    char *sql;
    table_preview *preview;
    failure *error;
} probe_finding;

extern const shape probe_finding_shape;

enum {
    PROBE_ROUNDS_USUAL = 2,
    PROBE_ROUNDS_MAX = 5,
    PROBES_PER_ROUND_MAX = 4,
    PROBE_ROWS_MAX = 20
};
