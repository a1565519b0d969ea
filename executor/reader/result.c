#include "executor/reader/result.h"
#include "common/json.h"
#include "common/settings.h"
#include "executor/reader/channel.h"
#include "proto/message.h"
#include "proto/table_groups.h"
#include "proto/table_header.h"

enum { GROUPED_RESULT_USUAL_MB = 4096 };

/* What is known of the groups so far. */
typedef struct {
    query_means means;
    query_result *result;
    int64_t rows;
    bytes *first;
    int64_t first_rows;
    row_sums sums;
    bool stopped;
    failure why; /* it did */
} tally;

void query_result_release(query_result *self)
{
    json_decref(self->header);
    table_destroy(&self->first);
    bytes_release(&self->last);
    *self = (query_result){.sent = self->sent};
}

static table *open_group(const source_call *call, bytes *group, failure *why)
{
    /* The cap is checked between rows, so only one huge row can take a table far past it. */
    if (bytes_size(group) <= 2 * call->byte_cap && bytes_size(group) <= WORKER_BODY_MAX_BYTES)
        return table_open(group, why);
    call_row_too_large(call, why);
    return NULL;
}

static void count_group(tally *self, const table *rows)
{
    const order *given = self->means.given;
    self->rows += (int64_t)table_row_count(rows);
    if (given->digest)
        table_add_to_sums(rows, &self->sums);
}

static bool send_group(tally *self, bytes *group)
{
    const source_call *call = self->means.call;
    AUTO_TABLE table *rows =
        call_may_continue(call, &self->why) ? open_group(call, group, &self->why) : NULL;
    if (!rows)
        return false;
    count_group(self, rows);
    AUTO_REPORT order_report report = {0};
    shape_init(&order_report_shape, &report);
    report.group_rows = (int64_t)table_row_count(rows);
    if (self->result->sent++ == 0) {
        self->first = bytes_retain(group);
        self->first_rows = report.group_rows;
    }
    return channel_send(self->means.reports_fd, &order_report_shape, &report,
                        &(channel_parts){{group}}) ||
           fail(&self->why, KIND_CANCELLED, "the executor is gone");
}

static bool take_group(void *context, bytes *group)
{
    tally *self = context;
    self->stopped = !send_group(self, group);
    return !self->stopped;
}

/* The last group has the columns' final types, so the first is opened again with those. */
static bool reopen_first(tally *self, failure *why)
{
    query_result *result = self->result;
    table_cut cut = {
        .count = self->first_rows, .types = field(result->header, "types"), .truncated = true};
    AUTO_BYTES bytes *first = table_gather(&self->first, 1, cut, why);
    result->first = first ? table_open(first, why) : NULL;
    return result->first != NULL;
}

static bool conclude(tally *self, failure *why)
{
    query_result *result = self->result;
    if (self->stopped) {
        *why = self->why;
        return false;
    }
    AUTO_TABLE table *last = result->last ? open_group(self->means.call, result->last, why) : NULL;
    if (!last)
        return false;
    count_group(self, last);
    result->header = table_header(last, false, false);
    field_set_integer(result->header, "row_count", self->rows);
    if (self->means.given->digest)
        field_set_text(result->header, "digest", row_sums_digest(&self->sums).hex);
    if (result->sent > 0)
        return reopen_first(self, why);
    result->first = last;
    last = NULL;
    return true;
}

static size_t grouped_byte_cap(void)
{
    int64_t given_mb = setting_integer("result_mb");
    return (size_t)(given_mb > 0 ? given_mb : GROUPED_RESULT_USUAL_MB) << 20;
}

bool result_read(query_means means, const char *query, query_result *out, failure *why)
{
    *out = (query_result){0};
    tally counted = {.means = means, .result = out, .sums.is_exact = means.given->exact_digest};
    group_outlet outlet = {.take = take_group, .context = &counted, .byte_cap = grouped_byte_cap()};
    means.call->groups = means.given->in_groups ? &outlet : NULL;
    out->last = means.engine->query(means.session, means.call, query, why);
    means.call->groups = NULL;
    bool concluded = conclude(&counted, why);
    bytes_release(&counted.first);
    if (!concluded)
        query_result_release(out);
    return concluded;
}

bool result_start_is_telling(const query_result *self)
{
    enum { TELLING_ROWS_MIN = 100 };
    return self->sent == 0 || table_row_count(self->first) >= TELLING_ROWS_MIN;
}
