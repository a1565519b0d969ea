#include "gateway/http/linger.h"
#include "common/clock.h"
#include "common/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINGER_MAX = 32, LINGER_MS = 5000, DROP_BYTES = 1 << 20 };

struct lingerers {
    int readable; /* an epoll set */
    size_t count;
    struct {
        int fd;
        int64_t until_ms;
    } sockets[LINGER_MAX];
};

lingerers *linger_new(void)
{
    lingerers *self = NEW(lingerers);
    self->readable = epoll_create1(EPOLL_CLOEXEC);
    return self;
}

static void let_go(lingerers *self, size_t index)
{
    epoll_ctl(self->readable, EPOLL_CTL_DEL, self->sockets[index].fd, NULL);
    close(self->sockets[index].fd);
    self->sockets[index] = self->sockets[--self->count];
}

void linger_destroy(lingerers **self)
{
    if (!*self)
        return;
    while ((*self)->count > 0)
        let_go(*self, 0);
    close((*self)->readable);
    free(*self);
    *self = NULL;
}

void linger_add(lingerers *self, int fd)
{
    int copy = self->count < LINGER_MAX ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return;
    epoll_ctl(self->readable, EPOLL_CTL_ADD, copy, &(struct epoll_event){.events = EPOLLIN});
    self->sockets[self->count].fd = copy;
    self->sockets[self->count++].until_ms = clock_monotonic_ms() + LINGER_MS;
}

int linger_fd(const lingerers *self)
{
    return self->readable;
}

static bool still_open(int fd)
{
    static char dropped[DROP_BYTES];
    ssize_t got = recv(fd, dropped, sizeof dropped, MSG_DONTWAIT | MSG_TRUNC);
    return got > 0 || (got < 0 && errno == EAGAIN);
}

void linger_run(lingerers *self)
{
    for (size_t i = self->count; i-- > 0;)
        if (!still_open(self->sockets[i].fd) || clock_monotonic_ms() > self->sockets[i].until_ms)
            let_go(self, i);
}
