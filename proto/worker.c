#include "proto/worker.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/stop_signal.h"
#include "proto/worker_calls.h"
#include <sys/queue.h>

enum { HEARTBEAT_EVERY_MS = 500, STOP_TASKS_PATIENCE_MS = 1500, EXIT_WRONG_USAGE = 2 };

typedef enum {
    PHASE_SERVING,
    PHASE_DRAINING, /* takes no more tasks */
    PHASE_LEAVING,  /* has said goodbye, and is stopping what it still holds */
} worker_phase;

typedef struct {
    const worker_role *role;
    broker_link *link;
    worker_calls *calls;
    TAILQ_HEAD(, task) tasks;
    digest id;
    uint64_t session;
    int64_t mark;
    int64_t next_heartbeat_ms;
    worker_phase phase;
    int64_t phase_ends_ms;
} worker;

struct task {
    TAILQ_ENTRY(task) entry;
    worker *owner;
    message *request;
    message *result; /* a finished task is held while there is no session */
    int64_t lease;
    int64_t started_us;
    bool has_begun;
    bool cancelled;
    void *data;
};

const char *task_kind(const task *self)
{
    return field_text_or(self->request->head, "kind", "");
}

const char *task_run_id(const task *self)
{
    return field_text(self->request->head, "run");
}

const json_t *task_fields(const task *self)
{
    return self->request->head;
}

bytes *task_part(const task *self, size_t index)
{
    return message_part(self->request, index);
}

void task_set_data(task *self, void *data)
{
    self->data = data;
}

void *task_data(const task *self)
{
    return self->data;
}

static void task_free(task *self)
{
    calls_forget(self->owner->calls, self);
    TAILQ_REMOVE(&self->owner->tasks, self, entry);
    message_destroy(&self->request);
    message_destroy(&self->result);
    free(self);
}

static message *failure_result(const failure *why)
{
    return message_with("done", json_pack("{so}", "error", failure_to_json(why)));
}

static void deliver_result(task *self)
{
    const worker *owner = self->owner;
    /* A new broker must hear of the task in a heartbeat before it gets the result. */
    if (link_session(owner->link) != owner->session)
        return;
    field_set_integer(self->result->head, "lease", self->lease);
    failure why;
    if (owner->phase == PHASE_LEAVING || link_send(owner->link, self->result, &why)) {
        task_free(self);
    } else if (!failure_is(&why, KIND_NO_BROKER)) {
        fail(&why, KIND_EXECUTION_FAILED, "the result cannot be returned: %s", why.message);
        message_destroy(&self->result);
        self->result = failure_result(&why);
        deliver_result(self);
    }
}

void task_finish(task **self, message **result)
{
    task *finished = *self;
    *self = NULL;
    finished->result = *result;
    *result = NULL;
    calls_forget(finished->owner->calls, finished);
    double elapsed_ms = (double)(clock_monotonic_us() - finished->started_us) / 1000;
    field_set_number(finished->result->head, "ms", elapsed_ms);
    deliver_result(finished);
}

void task_fail(task **self, const failure *why)
{
    message *result = failure_result(why);
    task_finish(self, &result);
}

void task_call(task *self, message **request, task_reply_handler *handler, void *argument)
{
    field_set_integer((*request)->head, "lease", self->lease);
    calls_start(self->owner->calls, self, request, handler, argument);
}

void task_fetch_document(task *self, const json_t *source, const char *which,
                         task_document_handler *handler, void *argument)
{
    calls_fetch_document(self->owner->calls, self, source, which, handler, argument);
}

/* The first task that has not begun, if a slot is free for it. */
static task *next_to_begin(const worker *self)
{
    int busy = 0;
    task *each;
    TAILQ_FOREACH (each, &self->tasks, entry) {
        if (!each->has_begun && !each->result)
            return busy < self->role->slots ? each : NULL;
        busy += !each->result;
    }
    return NULL;
}

/* After a partition, tasks that were held up on the wire arrive together with new ones, and so
 * there can be more than slots. The rest wait their turn, in order, rather than fail. */
static void begin_tasks(worker *self)
{
    for (task *next; self->phase != PHASE_LEAVING && (next = next_to_begin(self));) {
        next->has_begun = true;
        next->started_us = clock_monotonic_us();
        log_write(LEVEL_DEBUG, task_run_id(next), "starting a %s task", task_kind(next));
        self->role->start(next, self->role->context);
    }
}

static void accept_task(worker *self, message **request)
{
    task *started = NEW(task);
    started->owner = self;
    started->request = *request;
    *request = NULL;
    started->lease = field_integer(task_fields(started), "lease", 0);
    started->started_us = clock_monotonic_us();
    TAILQ_INSERT_TAIL(&self->tasks, started, entry);
    begin_tasks(self);
}

static void cancel_task(task *cancelled)
{
    const worker *owner = cancelled->owner;
    cancelled->cancelled = true;
    calls_forget(owner->calls, cancelled);
    if (cancelled->has_begun) {
        owner->role->cancel(cancelled, owner->role->context);
        return;
    }
    failure why;
    fail(&why, KIND_CANCELLED, "the task was cancelled before it began");
    task_fail(&cancelled, &why);
}

/* Cancels the task with this lease, or every task for 0. */
static void cancel_tasks(worker *self, int64_t lease)
{
    task *next = TAILQ_FIRST(&self->tasks);
    while (next) {
        if (next->cancelled || next->result || (lease && next->lease != lease)) {
            next = TAILQ_NEXT(next, entry);
            continue;
        }
        cancel_task(next);
        next = TAILQ_FIRST(&self->tasks); /* the role may have ended any of them */
    }
}

static json_t *abilities_of(const worker_role *role)
{
    json_t *names = json_array();
    for (const char *const *name = role->abilities; name && *name; name++)
        json_array_append_new(names, json_string(*name));
    return names;
}

static void send_heartbeat(worker *self)
{
    json_t *held = json_array();
    const task *each;
    TAILQ_FOREACH (each, &self->tasks, entry) {
        const char *name = field_text_or(task_fields(each), "name", "");
        json_array_append_new(held, json_pack("[sI]", name, (json_int_t)each->lease));
    }
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);

    AUTO_MESSAGE message *heartbeat = message_with("heartbeat", json_pack("{so}", "tasks", held));
    field_set_text(heartbeat->head, "worker", self->id.hex);
    field_set_text(heartbeat->head, "role", self->role->role);
    field_set_text(heartbeat->head, "host", host);
    field_set_integer(heartbeat->head, "pid", getpid());
    field_set_text(heartbeat->head, "site", setting_text("site"));
    field_set_integer(heartbeat->head, "slots", self->role->slots);
    field_set_flag(heartbeat->head, "draining", self->phase != PHASE_SERVING);
    field_set_flag(heartbeat->head, "traces", self->role->exports_traces);
    json_object_set_new(heartbeat->head, "abilities", abilities_of(self->role));
    field_set_integer(heartbeat->head, "mark", self->mark);
    failure why;
    if (self->phase != PHASE_LEAVING)
        link_send(self->link, heartbeat, &why);
    self->next_heartbeat_ms = clock_monotonic_ms() + HEARTBEAT_EVERY_MS;
}

static void follow_session(worker *self)
{
    if (link_session(self->link) == self->session)
        return;
    self->session = link_session(self->link);
    if (!self->session) {
        log_write(LEVEL_WARNING, NULL, "lost the broker; reconnecting");
        return;
    }
    log_write(LEVEL_INFO, NULL, "joined the broker with %d slots", self->role->slots);
    send_heartbeat(self);
    calls_send_again(self->calls);
    for (task *next = TAILQ_FIRST(&self->tasks); next;) {
        task *current = next;
        next = TAILQ_NEXT(current, entry);
        if (current->result)
            deliver_result(current);
    }
}

static void handle_message(worker *self, message **received)
{
    const json_t *head = (*received)->head;
    if (message_is(*received, "task") && self->phase != PHASE_LEAVING)
        accept_task(self, received);
    else if (message_is(*received, "reply") && field(head, "id"))
        calls_answer(self->calls, *received);
    else if (message_is(*received, "reply"))
        log_write(LEVEL_ERROR, NULL, "the broker refuses this worker: %s",
                  field_text_or(field(head, "error"), "message", "no reason was given"));
    else if (message_is(*received, "cancel"))
        cancel_tasks(self, field_integer(head, "lease", -1));
    else if (message_is(*received, "pulse"))
        self->mark = field_integer(head, "mark", 0);
}

static void read_link(worker *self)
{
    for (message *received; (received = link_receive(self->link));) {
        follow_session(self);
        handle_message(self, &received);
        message_destroy(&received);
    }
    follow_session(self);
}

static void leave(worker *self)
{
    AUTO_MESSAGE message *goodbye = message_new("goodbye");
    failure why;
    link_send(self->link, goodbye, &why);
    self->phase = PHASE_LEAVING;
    self->phase_ends_ms = clock_monotonic_ms() + STOP_TASKS_PATIENCE_MS;
    cancel_tasks(self, 0);
}

static bool phase_is_over(const worker *self)
{
    return TAILQ_EMPTY(&self->tasks) || clock_monotonic_ms() >= self->phase_ends_ms;
}

static bool has_stopped(const worker *self)
{
    return self->phase == PHASE_LEAVING && phase_is_over(self);
}

/* Gives what a zloop handler returns: -1 ends the loop. */
static int advance_drain(worker *self)
{
    if (self->phase == PHASE_DRAINING && phase_is_over(self))
        leave(self);
    return has_stopped(self) ? -1 : 0;
}

static int on_link(zloop_t *loop, zmq_pollitem_t *item, void *argument)
{
    (void)loop;
    (void)item;
    read_link(argument);
    return 0;
}

static int on_stop_signal(zloop_t *loop, zmq_pollitem_t *item, void *argument)
{
    (void)loop;
    (void)item;
    worker *self = argument;
    bool is_first = stop_signal_count() == 1;
    int64_t patience_ms = is_first ? (int64_t)(setting_number("drain_timeout") * 1000) : 0;
    if (self->phase != PHASE_LEAVING) {
        log_write(LEVEL_INFO, NULL, "draining");
        self->phase = PHASE_DRAINING;
        self->phase_ends_ms = clock_monotonic_ms() + patience_ms;
        send_heartbeat(self);
    }
    return advance_drain(self);
}

static int on_timer(zloop_t *loop, int timer_id, void *argument)
{
    (void)timer_id;
    enum { DRAIN_CHECK_MS = 20 };
    worker *self = argument;
    read_link(self);
    begin_tasks(self);
    if (clock_monotonic_ms() >= self->next_heartbeat_ms) {
        send_heartbeat(self);
        if (setting_text("alive_file"))
            file_touch(setting_text("alive_file"));
    }
    int64_t wait_ms = self->next_heartbeat_ms - clock_monotonic_ms();
    if (link_timeout_ms(self->link) < wait_ms)
        wait_ms = link_timeout_ms(self->link);
    if (self->phase != PHASE_SERVING)
        wait_ms = DRAIN_CHECK_MS;
    zloop_timer(loop, wait_ms > 0 ? (size_t)wait_ms : 1, 1, on_timer, self);
    return advance_drain(self);
}

zloop_t *worker_loop_new(void)
{
    zsys_handler_set(NULL);
    zloop_t *loop = zloop_new();
    zloop_set_nonstop(loop, true);
    return loop;
}

int worker_run(zloop_t *loop, const worker_role *role)
{
    zmq_pollitem_t signals = {.fd = stop_signal_watch(), .events = ZMQ_POLLIN};
    failure why;
    worker self = {.role = role, .id = digest_random()};
    self.link = link_from_settings(&why);
    if (!self.link) {
        log_write(LEVEL_ERROR, NULL, "%s", why.message);
        return EXIT_WRONG_USAGE;
    }
    self.calls = calls_new(self.link);
    TAILQ_INIT(&self.tasks);

    zmq_pollitem_t messages = {.socket = link_socket(self.link), .events = ZMQ_POLLIN};
    zloop_poller(loop, &messages, on_link, &self);
    zloop_poller(loop, &signals, on_stop_signal, &self);
    zloop_timer(loop, 1, 1, on_timer, &self);
    /* zloop also returns whenever a signal interrupts its poll. */
    while (!has_stopped(&self))
        zloop_start(loop);

    zloop_poller_end(loop, &messages);
    while (!TAILQ_EMPTY(&self.tasks))
        task_free(TAILQ_FIRST(&self.tasks));
    calls_destroy(&self.calls);
    link_destroy(&self.link);
    return 0;
}
