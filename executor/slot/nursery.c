#include "executor/slot/nursery.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/slot/slot.h"
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOT_FD_COUNT = 2, SEND_TIMEOUT_S = 2, FAREWELL_S = 1 };

/* A one-byte message that carries a slot's descriptors. */
typedef struct {
    struct msghdr header;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(SLOT_FD_COUNT * sizeof(int))];
} parcel;

static void parcel_prepare(parcel *self)
{
    *self = (parcel){.data = {.iov_base = &self->byte, .iov_len = 1}};
    self->header = (struct msghdr){.msg_iov = &self->data,
                                   .msg_iovlen = 1,
                                   .msg_control = self->control,
                                   .msg_controllen = sizeof self->control};
}

static bool send_descriptors(int fd, const int descriptors[SLOT_FD_COUNT])
{
    parcel out;
    parcel_prepare(&out);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&out.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(SLOT_FD_COUNT * sizeof(int));
    memcpy(CMSG_DATA(rights), descriptors, SLOT_FD_COUNT * sizeof(int));
    return TEMP_FAILURE_RETRY(sendmsg(fd, &out.header, 0)) == 1;
}

static bool receive_descriptors(int fd, int descriptors[SLOT_FD_COUNT])
{
    parcel in;
    parcel_prepare(&in);
    if (TEMP_FAILURE_RETRY(recvmsg(fd, &in.header, 0)) != 1 || !CMSG_FIRSTHDR(&in.header))
        return false;
    memcpy(descriptors, CMSG_DATA(CMSG_FIRSTHDR(&in.header)), SLOT_FD_COUNT * sizeof(int));
    return true;
}

/* libpq fills unset parameters from PG* variables, which would lend every source the executor's own
 * identity. */
static void drop_borrowed_environment(void)
{
    for (size_t i = 0; environ[i];) {
        const char *equals = strchr(environ[i], '=');
        if (equals && text_starts_with(environ[i], "PG")) {
            AUTO_FREE char *name = text_copy_size(environ[i], (size_t)(equals - environ[i]));
            unsetenv(name);
        } else {
            i++;
        }
    }
}

static void forget_keys(void)
{
    char *copies[] = {(char *)setting_text("fernet_keys"), getenv("ASKQ_FERNET_KEYS")};
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        if (copies[i])
            explicit_bzero(copies[i], strlen(copies[i]));
    }
}

static _Noreturn void serve(int fd)
{
    /* A signal to the whole process group must leave the executor its slots to drain with. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_NAME, "askq-nursery");
    drop_borrowed_environment();
    forget_keys();

    int descriptors[SLOT_FD_COUNT];
    while (receive_descriptors(fd, descriptors)) {
        pid_t pid = fork();
        if (pid == 0) {
            close(fd);
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            prctl(PR_SET_NAME, "askq-slot");
            slot_serve(descriptors[0], descriptors[1]);
            exit(0);
        }
        pid_t answer = pid < 0 ? -errno : pid;
        close(descriptors[0]);
        close(descriptors[1]);
        if (send(fd, &answer, sizeof answer, 0) < 0)
            break;
    }
    /* With SIGCHLD ignored this waits for every slot. The alarm ends us, and so them. */
    alarm(FAREWELL_S);
    wait(NULL);
    _exit(0);
}

static bool cannot_start(failure *why, int error)
{
    return fail(why, KIND_OVERLOADED, "the executor cannot start a process: %s", strerror(error));
}

bool nursery_start(nursery *self, failure *why)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(why, errno);
    AUTO_CLOSE int theirs = ends[1];
    *self = (nursery){.pid = fork(), .fd = ends[0]};
    if (self->pid > 0)
        return true;
    int error = errno;
    close(ends[0]);
    if (self->pid == 0)
        serve(theirs);
    return cannot_start(why, error);
}

void nursery_stop(nursery *self)
{
    close(self->fd);
    TEMP_FAILURE_RETRY(waitpid(self->pid, NULL, 0));
}

bool nursery_spawn(nursery *self, slot_process *made, failure *why)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(why, errno);
    AUTO_CLOSE int theirs = ends[1];
    *made = (slot_process){.fd = ends[0], .cancel_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    pid_t answer = made->cancel_fd < 0 ? -errno : 0;
    if (answer == 0 && (!send_descriptors(self->fd, (int[]){theirs, made->cancel_fd}) ||
                        TEMP_FAILURE_RETRY(recv(self->fd, &answer, sizeof answer, 0)) <= 0)) {
        log_write(LEVEL_ERROR, NULL, "the process that forks slots is gone");
        _exit(1);
    }
    if (answer < 0) {
        slot_process_release(made);
        return cannot_start(why, -answer);
    }
    /* A stopped slot must not hold up the executor's heartbeats for long. */
    struct timeval limit = {.tv_sec = SEND_TIMEOUT_S};
    setsockopt(made->fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    made->pid = answer;
    return true;
}

void slot_process_release(slot_process *self)
{
    memory_close_fd(&self->fd);
    memory_close_fd(&self->cancel_fd);
    *self = (slot_process){.fd = -1, .cancel_fd = -1};
}
