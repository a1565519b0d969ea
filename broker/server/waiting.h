/* Waits for the broker's sockets. A run passes through the broker five times within a millisecond,
 * and waking an idle core costs more than the work each time, so it looks for a moment before it
 * sleeps. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <zmq.h>

typedef struct {
    int64_t busy_poll_us; /* 0 to sleep at once */
    bool had_event;
    int64_t pause_us;
    int64_t paused_until_us;
} waiting;

void waiting_poll(waiting *self, zmq_pollitem_t *items, int count, int64_t timeout_ms);
