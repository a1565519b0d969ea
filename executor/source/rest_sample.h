/* Row counts and common values for a catalog, from a driver's own queries. */
#pragma once
#include "executor/source/driver.h"

typedef struct {
    bytes *(*query)(void *session, source_call *call, const char *query, failure *why);
    void *session;
    const char *before_table; /* what makes a table's name a query for its rows */
    const char *count_rows;   /* what follows that query to count them */
} rest_sampler;

/* Reads a bounded number of rows from each table, for as long as half the call's time lasts. A
 * table that cannot be read keeps only its columns. False on a cancel alone. */
bool rest_sample_tables(const rest_sampler *sampler, const source_config *config, source_call *call,
                        source_catalog *catalog, failure *why);
