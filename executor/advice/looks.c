#include "executor/advice/looks.h"
#include "common/clock.h"
#include "common/text.h"

enum { LOOK_MAX_MS = 500, ALL_LOOKS_MAX_MS = 1500, LOOK_MIN_MS = 20 };
enum { LOOK_ROWS_MAX = 5000, LOOK_MAX_BYTES = 1 << 20 };

static int64_t least(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static table *read_rows(data_looks *self, const char *sql, int64_t allowed_ms)
{
    int64_t started_ms = clock_monotonic_ms();
    json_auto_t *unheard = json_array();
    source_call brief = {.run = self->call->run,
                         .by_model = self->call->by_model,
                         .guard = self->call->guard,
                         .timeout_ms = allowed_ms,
                         .deadline_ms = started_ms + allowed_ms,
                         .cancel_fd = self->call->cancel_fd,
                         .row_cap = LOOK_ROWS_MAX,
                         .byte_cap = LOOK_MAX_BYTES,
                         .warnings = unheard};
    failure why;
    AUTO_BYTES bytes *encoded = driver_admits(self->engine, sql, &why)
                                    ? self->engine->query(self->session, &brief, sql, &why)
                                    : NULL;
    self->spent_ms += clock_monotonic_ms() - started_ms;
    return encoded ? table_open(encoded, &why) : NULL;
}

const table *looks_run(void *context, const char *sql)
{
    data_looks *self = context;
    for (size_t i = 0; i < self->asked.count; i++)
        if (text_equal(self->asked.items[i], sql))
            return self->answers[i];
    /* A tenth of what remains, so that a look never costs the query its answer. */
    int64_t allowed_ms = least(least(LOOK_MAX_MS, ALL_LOOKS_MAX_MS - self->spent_ms),
                               call_remaining_ms(self->call) / 10);
    if (self->asked.count == LOOKS_MAX || allowed_ms < LOOK_MIN_MS)
        return NULL;
    table *rows = self->answers[self->asked.count] = read_rows(self, sql, allowed_ms);
    text_list_add(&self->asked, sql);
    return rows;
}

void looks_release(data_looks *self)
{
    for (size_t i = 0; i < self->asked.count; i++)
        table_destroy(&self->answers[i]);
    text_list_release(&self->asked);
}
