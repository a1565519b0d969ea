#include "common/stop_signal.h"
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/eventfd.h>

static int wake_fd = -1;

static void on_signal(int number)
{
    (void)number;
    int interrupted_errno = errno;
    eventfd_write(wake_fd, 1);
    errno = interrupted_errno;
}

int stop_signal_watch(void)
{
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    return wake_fd;
}

int stop_signal_count(void)
{
    static int count;
    eventfd_t fresh;
    if (eventfd_read(wake_fd, &fresh) == 0)
        count += (int)fresh;
    return count;
}
