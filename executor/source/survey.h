/* Learns what a SQL source's data looks like, within the privacy level and the sampling budget. A
 * driver lists its tables, keys and definitions (see profile/declared.h), and this does the rest.
 */
#pragma once
#include "executor/source/driver.h"

/* Takes each cell of each row in turn. False at a row's last cell stops the statement. */
typedef bool survey_sink(void *context, size_t column, cell value);

typedef enum {
    SURVEY_ENDED,  /* every row was read */
    SURVEY_CUT,    /* by the sink, the deadline or a lock */
    SURVEY_BROKEN, /* the statement cannot run; `why` says why */
    SURVEY_LOST,   /* nor can any other */
} survey_outcome;

typedef struct {
    /* Runs one of askq's own SELECTs, which use no more than WITH, IN, DISTINCT and LIMIT. */
    survey_outcome (*read)(void *session, source_call *call, const char *sql, survey_sink *sink,
                           void *context, failure *why);
    /* Appends the expression that samples a column, and gives whether the column holds text. */
    bool (*append_column)(void *session, const catalog_table *entry, const catalog_column *column,
                          buffer *sql);
    /* Optional. Appends what follows a table's name to pick that share of its rows from all over.
     */
    void (*append_spread)(buffer *sql, double share);
    /* Optional. Sets row_count, and is_estimate, of a table that has none and is larger than its
     * sample. */
    void (*count_rows)(void *session, source_call *call, catalog_table *entry);
    /* A scan burdens no server, so a table of any size may be scanned until the time is up. */
    bool is_local;
} survey_driver;

/* Fills in all that comes from rows. A table that turns out to be broken is dropped, with a
 * warning.
 */
bool survey_catalog(const survey_driver *engine, void *session, const source_options *options,
                    source_call *call, source_catalog *catalog, failure *why);

/* Whether to sample another table. Warns when it is time to stop. */
bool survey_has_time(source_call *call);
/* A call whose deadline is that for one statement of a survey. */
source_call survey_statement_call(const source_call *call, const source_options *options);
