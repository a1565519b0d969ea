#include "broker/server/waiting.h"
#include "common/clock.h"
#include <sched.h>

enum { LONG_YIELD_US = 1000, PAUSE_MIN_US = 8000, PAUSE_MAX_US = 512000, CALM_US = 50000 };

/* A process that yields to a busy one waits out that one's turn, while one that sleeps is woken at
 * once. So a long yield pauses the polling, for longer each time while the cores stay crowded. */
static void pause_polling(waiting *self, int64_t now)
{
    if (now - self->paused_until_us > CALM_US)
        self->pause_us = PAUSE_MIN_US;
    else if (self->pause_us < PAUSE_MAX_US)
        self->pause_us *= 4;
    self->paused_until_us = now + self->pause_us;
}

static bool poll_busily(waiting *self, zmq_pollitem_t *items, int count)
{
    int64_t now = clock_monotonic_us();
    int64_t until = now + self->busy_poll_us;
    while (now < until && now >= self->paused_until_us) {
        if (zmq_poll(items, count, 0) > 0)
            return true;
        int64_t yielded = now;
        sched_yield();
        now = clock_monotonic_us();
        if (now - yielded > LONG_YIELD_US)
            pause_polling(self, now);
    }
    return false;
}

void waiting_poll(waiting *self, zmq_pollitem_t *items, int count, int64_t timeout_ms)
{
    if (!self->had_event || !poll_busily(self, items, count))
        self->had_event = zmq_poll(items, count, timeout_ms > 0 ? timeout_ms : 0) > 0;
}
