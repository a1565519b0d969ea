#include "gateway/http/children.h"
#include "common/memory.h"
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

struct children {
    int epoll_fd;
    size_t count;
};

struct child {
    children *family;
    child_order order;
    pid_t pid;
    int pid_fd;
};

children *children_new(void)
{
    children *self = NEW(children);
    self->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    return self;
}

void children_destroy(children **self)
{
    close((*self)->epoll_fd);
    free(*self);
    *self = NULL;
}

int children_fd(const children *self)
{
    return self->epoll_fd;
}

/* Waits for it, frees it, and tells whether it succeeded. */
static bool bury(child *self)
{
    int status = -1;
    while (waitpid(self->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    epoll_ctl(self->family->epoll_fd, EPOLL_CTL_DEL, self->pid_fd, NULL);
    close(self->pid_fd);
    self->family->count--;
    free(self);
    return status == 0;
}

void children_reap(children *self)
{
    struct epoll_event event;
    while (self->count > 0 && epoll_wait(self->epoll_fd, &event, 1, 0) == 1) {
        child_order order = ((child *)event.data.ptr)->order;
        order.on_end(order.context, bury(event.data.ptr));
    }
}

static bool spawn(pid_t *pid, child_order order)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, order.input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, order.output, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    char *arguments[] = {program_invocation_name, (char *)order.argument, NULL};
    int error = posix_spawn(pid, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    return error == 0;
}

child *child_start(children *family, child_order order, failure *why)
{
    pid_t pid;
    if (!spawn(&pid, order)) {
        fail(why, KIND_OVERLOADED, "the gateway cannot start a process: %m");
        return NULL;
    }
    child *self = NEW(child);
    *self = (child){family, order, pid, pidfd_open(pid, 0)};
    family->count++;
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = self};
    if (self->pid_fd < 0 || epoll_ctl(family->epoll_fd, EPOLL_CTL_ADD, self->pid_fd, &event) != 0) {
        fail(why, KIND_OVERLOADED, "the gateway cannot watch a process: %m");
        child_stop(&self);
    }
    return self;
}

void child_stop(child **self)
{
    if (!*self)
        return;
    kill((*self)->pid, SIGKILL);
    bury(*self);
    *self = NULL;
}
