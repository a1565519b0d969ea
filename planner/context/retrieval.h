/* Puts a schema's tables in order of how likely a question is to need them. */
#pragma once
#include "planner/context/schema.h"
#include "proto/request.h"

/* What is known of a question. Start from {0}. */
typedef struct {
    buffer asked;   /* its own words, with any evidence, earlier turns and failed query */
    buffer defined; /* the terms and hints that it called for */
    LIST_OF(struct table_pointer {
        size_t table;
        float weight; /* 1 is as much as the best match by words */
    })
    pointers;
    lazy_vector *meaning; /* NULL for words alone */
} table_search;

/* Ignores a NULL table. Of several pointers to one table, the strongest counts. */
void search_point_to(table_search *self, const schema *database, const schema_table *table,
                     float weight);
/* To each table whose name stands in the text, such as a query or a hint. */
void search_point_to_names(table_search *self, const schema *database, const char *text,
                           float weight);
void search_release(table_search *self);

typedef struct {
    size_t *tables; /* all of them, the likeliest first */
    size_t matched; /* how many of the first were taken for their own score; 0 if nothing matched */
    size_t related; /* with those that match less well, or are linked to a match */
    bool *is_likely; /* by table: a query is likely to read it, and not merely might */
} ranking;

/* At most `top` tables count as matched. The caller releases the result. */
ranking rank_tables(job *asker, const schema *database, const table_search *search, size_t top,
                    const request_options *options);
void ranking_release(ranking *self);
