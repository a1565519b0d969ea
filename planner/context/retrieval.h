/* Picks the tables that a question needs. */
#pragma once
#include "planner/context/schema.h"
#include "proto/request.h"

enum { SELECTION_MAX = 24 };

typedef struct {
    size_t tables[SELECTION_MAX]; /* the likeliest first */
    size_t count;
    size_t matched; /* how many of the first were found by the question itself */
} selection;

typedef struct {
    const char *text;
    const value_matches *values;
    lazy_vector *meaning; /* NULL for words alone */
    size_t top;           /* tables taken for their own score */
    size_t most;          /* with their neighbours */
} table_search;

void retrieve_tables(job *asker, const schema *database, const table_search *search,
                     const request_options *options, selection *picked);
