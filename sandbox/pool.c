#include "sandbox/pool.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <sysexits.h>

enum { PATROL_INTERVAL_MS = 20, NO_TIMER = -1 };
/* How long the fork server may be stopped, owe an answer, or owe its first while it loads
 * libraries. These count ticks, so a pause of this process is not held against it. */
enum { WATCH_INTERVAL_MS = 1000, STOPPED_MAX_S = 2, SILENT_MAX_S = 10, LOADING_MAX_S = 60 };

struct pool {
    prison place;
    size_t spares_wanted;
    inmate **inmates; /* oldest first */
    size_t count;
    int patrol_timer; /* runs only while there is work, so an idle sandbox seldom wakes */
    int silent_s;
    bool has_loaded;
};

static size_t count_if(const pool *self, bool (*test)(const inmate *))
{
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        count += test(self->inmates[i]);
    return count;
}

static inmate *add_spare(pool *self, failure *why)
{
    inmate *spare = inmate_new(&self->place, why);
    if (spare) {
        self->inmates = memory_resize(self->inmates, self->count + 1, sizeof(inmate *));
        self->inmates[self->count++] = spare;
    }
    return spare;
}

static void refill(pool *self, size_t wanted)
{
    failure why;
    for (size_t spares = count_if(self, inmate_is_spare); spares < wanted; spares++) {
        if (!add_spare(self, &why)) {
            log_write(LEVEL_WARNING, NULL, "%s", why.message);
            return;
        }
    }
}

static int on_patrol(zloop_t *loop, int timer, void *argument)
{
    pool *self = argument;
    for (size_t i = 0; i < self->count; i++)
        inmate_patrol(self->inmates[i]);
    refill(self, self->spares_wanted);
    if (timer == self->patrol_timer && count_if(self, inmate_is_working) == 0) {
        zloop_timer_end(loop, timer);
        self->patrol_timer = NO_TIMER;
    }
    return 0;
}

/* A spare that dies is replaced only after the next job, so a fault cannot make a fork loop.
 */
static void bury(pool *self, size_t index, const server_event *event)
{
    inmate_exited(self->inmates[index], event->wait_status, event->cpu_ms);
    inmate_destroy(&self->inmates[index]);
    self->count--;
    memmove(self->inmates + index, self->inmates + index + 1,
            (self->count - index) * sizeof(inmate *));
}

/* Without the server nothing can run. Ending the worker has the broker give its tasks to another.
 */
static _Noreturn void give_up(pool *self, const server_event *event)
{
    (void)fprintf(stderr, "askq-sandbox: %s\n", event->why.message);
    pool_destroy(&self);
    _exit(event->kind == SERVER_REFUSED ? EX_CONFIG : EXIT_FAILURE);
}

static int watch_server(zloop_t *loop, int timer, void *argument)
{
    (void)loop;
    (void)timer;
    pool *self = argument;
    bool is_stopped = fork_server_is_stopped(self->place.server);
    self->silent_s =
        is_stopped || count_if(self, inmate_awaits_server) > 0 ? self->silent_s + 1 : 0;
    if (self->silent_s < (is_stopped         ? STOPPED_MAX_S
                          : self->has_loaded ? SILENT_MAX_S
                                             : LOADING_MAX_S))
        return 0;
    server_event frozen = {.kind = SERVER_GONE};
    fail(&frozen.why, KIND_SANDBOX_FAILED, "the fork server has not answered for %d s",
         self->silent_s);
    give_up(self, &frozen);
}

static int on_server_event(zloop_t *loop, zmq_pollitem_t *item, void *argument)
{
    (void)loop;
    (void)item;
    pool *self = argument;
    server_event event = fork_server_next_event(self->place.server);
    if (event.kind == SERVER_REFUSED || event.kind == SERVER_GONE)
        give_up(self, &event);
    self->silent_s = 0;
    self->has_loaded = true;
    for (size_t i = 0; i < self->count; i++) {
        if (!text_equal(inmate_name(self->inmates[i]), event.name))
            continue;
        if (event.kind == SERVER_FORKED)
            inmate_forked(self->inmates[i]);
        else
            bury(self, i, &event);
        break;
    }
    return 0;
}

pool *pool_new(zloop_t *loop, failure *why)
{
    pool *self = NEW(pool);
    prison *place = &self->place;
    const char *parent = setting_text("sandbox_scratch");
    self->spares_wanted = (size_t)setting_integer("sandbox_spares");
    self->patrol_timer = NO_TIMER;
    place->loop = loop;
    place->limits = block_limits_from_settings();
    place->folders = scratch_new(parent ? parent : P_tmpdir, why);
    if (place->folders)
        place->server = fork_server_start(scratch_path(place->folders), &place->limits, why);
    if (!place->server) {
        pool_destroy(&self);
        return NULL;
    }
    zmq_pollitem_t events = {.fd = fork_server_fd(place->server), .events = ZMQ_POLLIN};
    zloop_poller(loop, &events, on_server_event, self);
    zloop_poller_set_tolerant(loop, &events);
    zloop_timer(loop, WATCH_INTERVAL_MS, 0, watch_server, self);
    refill(self, self->spares_wanted);
    return self;
}

void pool_destroy(pool **self)
{
    pool *ending = *self;
    if (!ending)
        return;
    fork_server_stop(&ending->place.server);
    for (size_t i = 0; i < ending->count; i++)
        inmate_destroy(&ending->inmates[i]);
    scratch_destroy(&ending->place.folders);
    free(ending->inmates);
    free(ending);
    *self = NULL;
}

inmate *pool_take(pool *self, failure *why)
{
    if (self->patrol_timer == NO_TIMER)
        self->patrol_timer = zloop_timer(self->place.loop, PATROL_INTERVAL_MS, 0, on_patrol, self);
    /* A fork would slow the job that is starting, so it is the patrol that replaces the spare. */
    for (size_t i = 0; i < self->count; i++)
        if (inmate_is_spare(self->inmates[i]))
            return self->inmates[i];
    return add_spare(self, why);
}
