#include "broker/server/waiting.h"
#include "common/clock.h"
#include <sched.h>

enum { LONG_YIELD_US = 1000, CROWDED_FOR_US = 250 * 1000 };

/* A process that yields to a long job waits out that job's turn, while one that sleeps is woken at
 * once. So a yield that takes long ends the polling for a while. */
static bool poll_busily(waiting *self, zmq_pollitem_t *items, int count)
{
    int64_t now = clock_monotonic_us();
    int64_t until = now + self->busy_poll_us;
    while (now < until && now >= self->crowded_until_us) {
        if (zmq_poll(items, count, 0) > 0)
            return true;
        int64_t yielded = now;
        sched_yield();
        now = clock_monotonic_us();
        if (now - yielded > LONG_YIELD_US)
            self->crowded_until_us = now + CROWDED_FOR_US;
    }
    return false;
}

void waiting_poll(waiting *self, zmq_pollitem_t *items, int count, int64_t timeout_ms)
{
    if (!self->had_event || !poll_busily(self, items, count))
        self->had_event = zmq_poll(items, count, timeout_ms > 0 ? timeout_ms : 0) > 0;
}
