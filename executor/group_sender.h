/* Passes a query's row groups from its reader to the broker, a few at a time. */
#pragma once
#include "executor/roster.h"
#include "proto/worker.h"

/* Start from {0} for each task. */
typedef struct {
    reader_entry *reader;
    int64_t sent;
    int unconfirmed;
} group_sender;

/* While too many groups are unconfirmed, the reader is not read, and so stops reading its source.
 * `self` must last as long as the task. */
void group_sender_pass_on(group_sender *self, task *query, reader_entry *from, bytes *group,
                          int64_t row_count);
