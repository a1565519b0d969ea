/* Fibers: functions with their own stacks that take turns on the worker's loop. Each task runs in
 * one, so it reads from top to bottom while hundreds wait for a model. Only one runs at a time,
 * and it gives way only inside the functions below. */
#pragma once
#include <czmq.h>
#include <stdbool.h>

typedef struct fiber fiber;

void fibers_start(zloop_t *loop);
/* Cancels every fiber and runs it to its end. */
void fibers_stop(void);

/* `body` begins on the loop's next turn. The handle is valid until it returns. */
fiber *fiber_spawn(void (*body)(void *argument), void *argument);
/* Makes the fiber's present and future waits give false. */
void fiber_cancel(fiber *self);

/* Something that one fiber waits for. Start from {0}. */
typedef struct {
    bool happened;
    fiber *waiter;
} fiber_event;

void fiber_event_signal(fiber_event *event);

/* The rest is for use inside a fiber. */

enum { FIBER_FOREVER = -1 };

bool fiber_is_cancelled(void);
/* Whether the event happened before the timeout, and the fiber is not cancelled. */
bool fiber_wait(fiber_event *event, int64_t timeout_ms);
/* The same for any of the descriptors becoming readable. A negative one is passed over. */
bool fiber_wait_readable(const int *fds, size_t count, int64_t timeout_ms);
/* False when cancelled. */
bool fiber_sleep(int64_t ms);
/* Lets the loop turn if this fiber has run for a while. Call it often in long computations.
 * Outside a fiber it does nothing. */
void fiber_breathe(void);

/* Start from {0}. */
typedef struct {
    bool held;
    struct lock_waiter *waiters;
} fiber_lock;

/* False when cancelled, and then the lock is not held. */
bool fiber_lock_take(fiber_lock *lock);
void fiber_lock_release(fiber_lock *lock);
