/* One task's dealings with a source: its limits going in, and what was noticed coming out. */
#pragma once
#include "proto/params.h"
#include "proto/table.h"

enum { QUERY_MAX_BYTES = 256 << 10, STOP_GRACE_MS = 600 };

/* Where a result's rows go while more are being read. */
typedef struct {
    /* Borrows the group, and may block. False stops the query. */
    bool (*take)(void *context, bytes *group);
    void *context;
    size_t byte_cap; /* of all groups, in place of the call's */
    size_t bytes_taken;
} group_outlet;

typedef struct {
    const char *run;     /* the run's id, or NULL */
    bool by_model;       /* whether a model wrote the query */
    const json_t *guard; /* the catalog's `guard`; NULL while the catalog is being read */
    int64_t timeout_ms;
    int64_t deadline_ms; /* on clock_monotonic_ms */
    int cancel_fd;       /* becomes readable on a cancel; poll it, but never read it */
    size_t row_cap;
    size_t byte_cap;
    group_outlet *groups; /* NULL when the result must stay whole */
    bound_values values;  /* for the marks in the query; borrowed */

    json_t *warnings;    /* an array; append with notice_new */
    bool schema_changed; /* set to have the catalog read again */
    bool interrupted;    /* set when the connection was lost while the query ran */
    /* Set when a file would not open, as happens to one that is newer than the reader's jail. The
     * order is then given to a new reader, a few times at most. */
    bool wants_new_jail;
} source_call;

/* Never negative. */
int call_remaining_ms(const source_call *self);
/* False, with cancelled or execution_timeout, when the work must stop. Costs one system call. */
bool call_may_continue(const source_call *self, failure *why);
/* Fills in the failure for a passed deadline, and returns false. */
bool call_timed_out(const source_call *self, failure *why);

/* Ask this when the source has another row, before adding it to the `row_count` so far. True means
 * that a cap is reached: stop, and finish the table as truncated. It may send the rows so far on as
 * a group, so name the columns first; the table that the driver finishes is then the last group. */
bool call_table_is_full(source_call *self, table_builder *rows, size_t row_count);

/* Fills in the failure for a row that no result could hold, and returns false. */
bool call_row_too_large(const source_call *self, failure *why);

/* Appends a check. `level` is "ok", "warning" or "error", and `fix` may be NULL. */
void probe_add(json_t *checks, const char *name, const char *level, const char *message,
               const char *fix);
