#include "executor/source/call.h"
#include "common/clock.h"
#include "common/json.h"
#include "proto/table_groups.h"
#include <limits.h>
#include <poll.h>

int call_remaining_ms(const source_call *self)
{
    int64_t remaining = self->deadline_ms - clock_monotonic_ms();
    if (remaining < 0)
        return 0;
    return remaining > INT_MAX / 2 ? INT_MAX / 2 : (int)remaining; /* callers add to it */
}

bool call_timed_out(const source_call *self, failure *why)
{
    return fail(why, KIND_EXECUTION_TIMEOUT, "the query was stopped at its time limit of %g s",
                (double)self->timeout_ms / 1000);
}

bool call_may_continue(const source_call *self, failure *why)
{
    struct pollfd cancel = {.fd = self->cancel_fd, .events = POLLIN};
    if (poll(&cancel, 1, 0) > 0)
        return fail(why, KIND_CANCELLED, "the query was cancelled");
    return call_remaining_ms(self) > 0 || call_timed_out(self, why);
}

/* Tells whether the query may go on. */
static bool pass_on_if_large(group_outlet *groups, table_builder *rows)
{
    if (table_builder_size(rows) < GROUP_BYTES)
        return true;
    groups->bytes_taken += table_builder_size(rows);
    AUTO_BYTES bytes *group = table_builder_take_rows(rows);
    return groups->take(groups->context, group);
}

bool call_table_is_full(source_call *self, table_builder *rows, size_t row_count)
{
    if (row_count >= self->row_cap)
        return true;
    group_outlet *groups = self->groups;
    size_t byte_cap = groups ? groups->byte_cap : self->byte_cap;
    if ((groups ? groups->bytes_taken : 0) + table_builder_size(rows) < byte_cap)
        return groups && !pass_on_if_large(groups, rows);
    json_array_append_new(self->warnings,
                          notice_new("truncated",
                                     "the result was cut after %zu rows, at the limit of %zu MiB "
                                     "(the setting result_mb)",
                                     row_count, byte_cap >> 20));
    return true;
}

bool call_row_too_large(const source_call *self, failure *why)
{
    fail(why, KIND_EXECUTION_FAILED,
         "one row is too large for the limit of %zu MiB (the setting result_mb)",
         self->byte_cap >> 20);
    return failure_explain(why, CAUSE_TOO_LARGE, NULL);
}

void probe_add(json_t *checks, const char *name, const char *level, const char *message,
               const char *fix)
{
    json_t *check = json_object();
    field_set_text(check, "name", name);
    field_set_text(check, "level", level);
    field_set_text(check, "message", message);
    field_set_text(check, "fix", fix);
    json_array_append_new(checks, check);
}
