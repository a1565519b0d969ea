#include "planner/fiber.h"
#include "common/clock.h"
#include "common/memory.h"
#include <sanitizer/asan_interface.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <ucontext.h>

/* ASan must be told of each change of stack. Without it, these weak symbols are null. */
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

enum { STACK_BYTES = 512 << 10, GUARD_BYTES = 64 << 10, TURN_US = 10000 };

struct fiber {
    ucontext_t context;
    char *mapping; /* the guard, then the stack */
    void (*body)(void *argument);
    void *argument;
    bool is_ready;
    bool is_cancelled;
    bool has_ended;
    TAILQ_ENTRY(fiber) in_ready;
    TAILQ_ENTRY(fiber) in_living;
};

struct lock_waiter {
    fiber_event released;
    struct lock_waiter *next;
};

static struct {
    zloop_t *loop;
    zmq_pollitem_t doorbell; /* readable while a fiber is ready */
    TAILQ_HEAD(, fiber) ready;
    TAILQ_HEAD(, fiber) living;
    fiber *running;
    int64_t turn_ends_us;
    ucontext_t context;
    const void *stack;
    size_t stack_size;
} scheduler;

static void switch_context(ucontext_t *from, ucontext_t *to, const void *stack, size_t size,
                           bool returns)
{
    void *fake_stack = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(returns ? &fake_stack : NULL, stack, size);
    /* This is swapcontext, which ASan would wrap with a cruder guess at what we have told it. */
    volatile bool is_back = false;
    getcontext(from);
    if (!is_back) {
        is_back = true;
        setcontext(to);
    }
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

static void suspend(void)
{
    fiber *self = scheduler.running;
    switch_context(&self->context, &scheduler.context, scheduler.stack, scheduler.stack_size,
                   !self->has_ended);
}

static void enter(void)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &scheduler.stack, &scheduler.stack_size);
    fiber *self = scheduler.running;
    self->body(self->argument);
    self->has_ended = true;
    suspend();
}

static void make_ready(fiber *self)
{
    if (self->is_ready)
        return;
    if (TAILQ_EMPTY(&scheduler.ready))
        eventfd_write(scheduler.doorbell.fd, 1);
    self->is_ready = true;
    TAILQ_INSERT_TAIL(&scheduler.ready, self, in_ready);
}

static void run_next(void)
{
    fiber *next = TAILQ_FIRST(&scheduler.ready);
    TAILQ_REMOVE(&scheduler.ready, next, in_ready);
    next->is_ready = false;
    scheduler.running = next;
    switch_context(&scheduler.context, &next->context, next->mapping + GUARD_BYTES, STACK_BYTES,
                   true);
    scheduler.running = NULL;
    if (!next->has_ended)
        return;
    if (next->is_ready)
        TAILQ_REMOVE(&scheduler.ready, next, in_ready);
    TAILQ_REMOVE(&scheduler.living, next, in_living);
    ASAN_UNPOISON_MEMORY_REGION(next->mapping + GUARD_BYTES, STACK_BYTES);
    munmap(next->mapping, GUARD_BYTES + STACK_BYTES);
    free(next);
}

static int on_doorbell(zloop_t *loop, zmq_pollitem_t *item, void *unused)
{
    (void)loop;
    (void)unused;
    scheduler.turn_ends_us = clock_monotonic_us() + TURN_US;
    while (!TAILQ_EMPTY(&scheduler.ready) && clock_monotonic_us() < scheduler.turn_ends_us)
        run_next();
    eventfd_t rings = 0;
    if (TAILQ_EMPTY(&scheduler.ready))
        eventfd_read(item->fd, &rings);
    return 0;
}

void fibers_start(zloop_t *loop)
{
    scheduler.loop = loop;
    TAILQ_INIT(&scheduler.ready);
    TAILQ_INIT(&scheduler.living);
    scheduler.doorbell =
        (zmq_pollitem_t){.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .events = ZMQ_POLLIN};
    assert(scheduler.doorbell.fd >= 0);
    zloop_poller(loop, &scheduler.doorbell, on_doorbell, NULL);
}

void fibers_stop(void)
{
    for (fiber *each = TAILQ_FIRST(&scheduler.living); each; each = TAILQ_NEXT(each, in_living))
        fiber_cancel(each);
    scheduler.turn_ends_us = INT64_MAX;
    while (!TAILQ_EMPTY(&scheduler.ready))
        run_next();
    zloop_poller_end(scheduler.loop, &scheduler.doorbell);
    close(scheduler.doorbell.fd);
}

static void prepare_context(fiber *self)
{
    getcontext(&self->context);
    self->context.uc_stack =
        (stack_t){.ss_sp = self->mapping + GUARD_BYTES, .ss_size = STACK_BYTES};
    makecontext(&self->context, enter, 0);
}

fiber *fiber_spawn(void (*body)(void *argument), void *argument)
{
    fiber *self = NEW(fiber);
    self->body = body;
    self->argument = argument;
    self->mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (self->mapping == MAP_FAILED || mprotect(self->mapping, GUARD_BYTES, PROT_NONE) != 0)
        abort();
    prepare_context(self);
    TAILQ_INSERT_TAIL(&scheduler.living, self, in_living);
    make_ready(self);
    return self;
}

void fiber_cancel(fiber *self)
{
    self->is_cancelled = true;
    make_ready(self);
}

void fiber_event_signal(fiber_event *event)
{
    event->happened = true;
    if (event->waiter)
        make_ready(event->waiter);
}

bool fiber_is_cancelled(void)
{
    return scheduler.running->is_cancelled;
}

static int on_timeout(zloop_t *loop, int timer, void *event)
{
    (void)loop;
    (void)timer;
    fiber_event_signal(event);
    return 0;
}

bool fiber_wait(fiber_event *event, int64_t timeout_ms)
{
    fiber *self = scheduler.running;
    fiber_event timeout = {.waiter = self};
    bool is_timed = timeout_ms != FIBER_FOREVER;
    int timer = 0;
    if (is_timed)
        timer = zloop_timer(scheduler.loop, (size_t)timeout_ms, 1, on_timeout, &timeout);
    event->waiter = self;
    while (!event->happened && !timeout.happened && !self->is_cancelled)
        suspend();
    event->waiter = NULL;
    if (is_timed && !timeout.happened)
        zloop_timer_end(scheduler.loop, timer);
    return event->happened && !self->is_cancelled;
}

static int on_readable(zloop_t *loop, zmq_pollitem_t *item, void *event)
{
    (void)loop;
    (void)item;
    fiber_event_signal(event);
    return 0;
}

bool fiber_wait_readable(const int *fds, size_t count, int64_t timeout_ms)
{
    fiber_event readable = {0};
    for (size_t i = 0; i < count; i++) {
        zmq_pollitem_t item = {.fd = fds[i], .events = ZMQ_POLLIN};
        if (fds[i] < 0)
            continue;
        zloop_poller(scheduler.loop, &item, on_readable, &readable);
        zloop_poller_set_tolerant(scheduler.loop, &item); /* a closed pipe polls as an error */
    }
    bool happened = fiber_wait(&readable, timeout_ms);
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0)
            zloop_poller_end(scheduler.loop, &(zmq_pollitem_t){.fd = fds[i]});
    return happened;
}

bool fiber_sleep(int64_t ms)
{
    fiber_event never = {0};
    if (ms > 0)
        fiber_wait(&never, ms);
    return !fiber_is_cancelled();
}

void fiber_breathe(void)
{
    if (!scheduler.running || clock_monotonic_us() < scheduler.turn_ends_us)
        return;
    make_ready(scheduler.running);
    suspend();
}

bool fiber_lock_take(fiber_lock *lock)
{
    while (lock->held) {
        struct lock_waiter waiter = {.next = lock->waiters};
        lock->waiters = &waiter;
        bool released = fiber_wait(&waiter.released, FIBER_FOREVER);
        struct lock_waiter **link = &lock->waiters;
        while (*link != &waiter)
            link = &(*link)->next;
        *link = waiter.next;
        if (!released)
            return false;
    }
    lock->held = true;
    return true;
}

void fiber_lock_release(fiber_lock *lock)
{
    lock->held = false;
    for (struct lock_waiter *waiter = lock->waiters; waiter; waiter = waiter->next)
        fiber_event_signal(&waiter->released);
}
