#include "executor/reader/nursery.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "executor/source/file_jail.h"
#include "proto/message.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SEND_TIMEOUT_S = 2, FAREWELL_S = 1 };
/* How long the executor waits for a fork, when the nursery is stopped and when it is only silent.
 */
enum { STOPPED_MAX_S = 2, SILENT_MAX_S = 10 };

/* A one-byte message that carries a reader's descriptors. */
typedef struct {
    struct msghdr header;
    struct iovec data;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(reader_ends))];
} parcel;

static void parcel_prepare(parcel *self)
{
    *self = (parcel){.data = {.iov_base = &self->byte, .iov_len = 1}};
    self->header = (struct msghdr){.msg_iov = &self->data,
                                   .msg_iovlen = 1,
                                   .msg_control = self->control,
                                   .msg_controllen = sizeof self->control};
}

static bool send_ends(int fd, const reader_ends *ends)
{
    parcel out;
    parcel_prepare(&out);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&out.header);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(reader_ends));
    memcpy(CMSG_DATA(rights), ends, sizeof(reader_ends));
    return TEMP_FAILURE_RETRY(sendmsg(fd, &out.header, 0)) == 1;
}

static bool receive_ends(int fd, reader_ends *ends)
{
    parcel in;
    parcel_prepare(&in);
    if (TEMP_FAILURE_RETRY(recvmsg(fd, &in.header, 0)) != 1 || !CMSG_FIRSTHDR(&in.header))
        return false;
    memcpy(ends, CMSG_DATA(CMSG_FIRSTHDR(&in.header)), sizeof(reader_ends));
    return true;
}

static void close_ends(reader_ends *ends)
{
    memory_close_fd(&ends->orders);
    memory_close_fd(&ends->reports);
    memory_close_fd(&ends->cancel);
    *ends = (reader_ends){-1, -1, -1};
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
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        if (copies[i])
            explicit_bzero(copies[i], strlen(copies[i]));
}

/* A descriptor from whoever started the executor would be a way out of a jail. The log stays. */
static void close_all_but(const reader_ends *ends)
{
    int highest = MAX(ends->orders, MAX(ends->reports, ends->cancel));
    closefrom(highest + 1);
    for (int fd = STDERR_FILENO + 1; fd < highest; fd++)
        if (fd != ends->orders && fd != ends->reports && fd != ends->cancel)
            close(fd);
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
}

static _Noreturn void serve(int fd)
{
    /* A signal to the whole process group must leave the executor its readers to drain with. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    prctl(PR_SET_NAME, "askq-nursery");
    drop_borrowed_environment();
    forget_keys();
    file_jail_prepare();

    reader_ends ends;
    while (receive_ends(fd, &ends)) {
        pid_t pid = fork();
        if (pid == 0) {
            close_all_but(&ends);
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            prctl(PR_SET_NAME, "askq-reader");
            reader_serve(ends);
        }
        pid_t answer = pid < 0 ? -errno : pid;
        close_ends(&ends);
        if (send(fd, &answer, sizeof answer, 0) < 0)
            break;
    }
    /* With SIGCHLD ignored this waits for every reader. The alarm ends us, and so them. */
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

/* On failure, what was made is left to be closed. */
static bool make_ends(reader_ends *ours, reader_ends *theirs)
{
    int orders[2] = {-1, -1};
    int reports[2] = {-1, -1};
    int cancel = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    bool made = cancel >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, orders) == 0 &&
                pipe2(reports, O_CLOEXEC) == 0;
    *ours = (reader_ends){orders[0], reports[0], cancel};
    *theirs = (reader_ends){orders[1], reports[1], made ? dup(cancel) : -1};
    if (theirs->cancel < 0)
        return false;
    fcntl(ours->reports, F_SETFL, O_NONBLOCK);
    fcntl(ours->reports, F_SETPIPE_SZ, CHUNK_MAX_BYTES);
    /* A stopped reader must not hold up the executor's heartbeats for long. */
    struct timeval limit = {.tv_sec = SEND_TIMEOUT_S};
    setsockopt(ours->orders, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    return true;
}

/* It counts seconds one by one, so a pause of the executor's own is not held against the nursery.
 */
static bool answers_in_time(const nursery *self)
{
    for (int waited_s = 1; waited_s <= SILENT_MAX_S; waited_s++) {
        if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){self->fd, POLLIN, 0}, 1, 1000)) != 0)
            return true;
        siginfo_t news = {0};
        waitid(P_PID, (id_t)self->pid, &news, WSTOPPED | WNOHANG | WNOWAIT);
        if (news.si_pid && waited_s >= STOPPED_MAX_S)
            break;
    }
    return false;
}

bool nursery_spawn(nursery *self, reader_process *made, failure *why)
{
    reader_ends theirs;
    pid_t answer = make_ends(&made->ends, &theirs) ? 0 : -errno;
    if (answer == 0 && (!send_ends(self->fd, &theirs) || !answers_in_time(self) ||
                        TEMP_FAILURE_RETRY(recv(self->fd, &answer, sizeof answer, 0)) <= 0)) {
        log_write(LEVEL_ERROR, NULL, "the process that forks readers is gone or frozen");
        kill(self->pid, SIGKILL);
        _exit(1);
    }
    close_ends(&theirs);
    if (answer < 0) {
        reader_process_release(made);
        return cannot_start(why, -answer);
    }
    made->pid = answer;
    return true;
}

void reader_process_release(reader_process *self)
{
    close_ends(&self->ends);
    self->pid = 0;
}
