#include "gateway/http/waiting_room.h"
#include "common/memory.h"
#include <assert.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { SWEEP_BATCH = 256 };

struct waiting_room {
    int hangups; /* an epoll set */
    size_t count;
    TAILQ_HEAD(, waiting_place) places;
};

int http_connection_fd(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

waiting_room *waiting_room_new(void)
{
    waiting_room *self = NEW(waiting_room);
    self->hangups = epoll_create1(EPOLL_CLOEXEC);
    TAILQ_INIT(&self->places);
    return self;
}

void waiting_room_destroy(waiting_room **self)
{
    if (!*self)
        return;
    assert((*self)->count == 0);
    close((*self)->hangups);
    free(*self);
    *self = NULL;
}

void waiting_room_enter(waiting_room *self, waiting_place *place)
{
    assert(!place->taken);
    MHD_suspend_connection(place->connection);
    struct epoll_event hangup = {.events = EPOLLRDHUP, .data.ptr = place};
    epoll_ctl(self->hangups, EPOLL_CTL_ADD, http_connection_fd(place->connection), &hangup);
    TAILQ_INSERT_TAIL(&self->places, place, others);
    place->taken = true;
    self->count++;
}

void waiting_room_leave(waiting_room *self, waiting_place *place)
{
    if (!place->taken)
        return;
    epoll_ctl(self->hangups, EPOLL_CTL_DEL, http_connection_fd(place->connection), NULL);
    TAILQ_REMOVE(&self->places, place, others);
    place->taken = false;
    self->count--;
    MHD_resume_connection(place->connection);
}

size_t waiting_room_count(const waiting_room *self)
{
    return self->count;
}

void waiting_room_visit(waiting_room *self, void (*visit)(void *holder))
{
    for (waiting_place *place = TAILQ_FIRST(&self->places), *next = NULL; place; place = next) {
        next = TAILQ_NEXT(place, others);
        visit(place->holder);
    }
}

int waiting_room_fd(const waiting_room *self)
{
    return self->hangups;
}

void waiting_room_sweep(waiting_room *self)
{
    struct epoll_event events[SWEEP_BATCH];
    int count = epoll_wait(self->hangups, events, SWEEP_BATCH, 0);
    for (int i = 0; i < count; i++) {
        waiting_place *place = events[i].data.ptr;
        place->deserted = true;
        waiting_room_leave(self, place);
    }
}
