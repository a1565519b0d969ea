#include "sandbox/fork_server.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "sandbox/test_hooks.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { START_TIMEOUT_MS = 60000, EVENT_MAX_BYTES = 4096, FORK_FD_COUNT = 1 + JAIL_PIPE_COUNT };

/* askq's own folder is on the path only while the runner is found, so no jail may read it. */
static char BOOTSTRAP[] = "import sys; sys.path.append(sys.argv[1]); import askq_runner.server; "
                          "sys.path.pop(); askq_runner.server.main(sys.argv[2])";

struct fork_server {
    pid_t pid;
    int socket;
};

static char *cache_folder(void)
{
    const char *given = setting_text("sandbox_cache");
    char *folder = given ? text_copy(given) : settings_home_path("cache/matplotlib");
    failure ignored; /* the list of fonts is then built at each start */
    (void)folder_make(folder, &ignored);
    return folder;
}

static char *configuration(const char *scratch_folder, const block_limits *limits)
{
    AUTO_FREE char *module = path_beside_program("../lib/askq/jail.so");
    AUTO_FREE char *cache = cache_folder();
    json_auto_t *fields = json_object();
    field_set_text(fields, "jail_module", module);
    field_set_text(fields, "cache", cache);
    field_set_text(fields, "scratch", scratch_folder);
    field_set_integer(fields, "uid", setting_integer("sandbox_uid"));
    field_set_integer(fields, "memory_bytes", (int64_t)limits->memory_bytes);
    field_set_integer(fields, "cpu_seconds", limits->cpu_seconds);
    /* One byte over, so that a single large file passes the folder's limit and gets its message. */
    field_set_integer(fields, "file_bytes", (int64_t)limits->folder_bytes + 1);
    return json_dumps(fields, JSON_COMPACT | JSON_ENSURE_ASCII);
}

/* The socket becomes standard input. Returns an errno. */
static int spawn(pid_t *pid, char *const *arguments, int socket)
{
    /* Huge pages spare a large input most of its page faults. */
    char *environment[] = {"LC_ALL=C.UTF-8", "TZ=UTC", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1",
                           NULL};
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!jail_is_off())
        posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    int error = posix_spawnp(pid, arguments[0], &files, &attributes, arguments,
                             jail_is_off() ? environ : environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* NULL once the server is gone. */
static json_t *receive(const fork_server *self)
{
    char text[EVENT_MAX_BYTES];
    ssize_t size = TEMP_FAILURE_RETRY(recv(self->socket, text, sizeof text, 0));
    return size > 0 ? json_loadb(text, (size_t)size, 0, NULL) : NULL;
}

static bool await_ready(const fork_server *self, const char *python, failure *why)
{
    struct pollfd readable = {.fd = self->socket, .events = POLLIN};
    bool answered = TEMP_FAILURE_RETRY(poll(&readable, 1, START_TIMEOUT_MS)) > 0;
    json_auto_t *event = answered ? receive(self) : NULL;
    if (text_equal(field_text(event, "event"), "ready"))
        return true;
    if (field_text(event, "reason"))
        return fail(why, KIND_SANDBOX_FAILED, "%s", field_text(event, "reason"));
    return fail(why, KIND_SANDBOX_FAILED, "%s (setting python) did not start askq's runner",
                python);
}

fork_server *fork_server_start(const char *scratch_folder, const block_limits *limits, failure *why)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        fail(why, KIND_SANDBOX_FAILED, "cannot make a socket pair: %s", strerror(errno));
        return NULL;
    }
    AUTO_FREE char *python = text_copy(setting_text("python") ? setting_text("python") : "python3");
    AUTO_FREE char *data = path_beside_program("../share/askq");
    AUTO_FREE char *terms = configuration(scratch_folder, limits);
    char *arguments[] = {python, "-I", "-B", "-c", BOOTSTRAP, data, terms, NULL};

    fork_server *self = NEW(fork_server);
    self->socket = ends[0];
    int error = spawn(&self->pid, arguments, ends[1]);
    close(ends[1]);
    if (error) {
        self->pid = 0;
        fail(why, KIND_SANDBOX_FAILED, "cannot run %s (setting python): %s", python,
             strerror(error));
    }
    if (error || !await_ready(self, python, why))
        fork_server_stop(&self);
    return self;
}

void fork_server_stop(fork_server **self)
{
    if (!*self)
        return;
    if ((*self)->pid > 0) {
        kill(-(*self)->pid, SIGKILL);
        (void)TEMP_FAILURE_RETRY(waitpid((*self)->pid, NULL, 0));
    }
    close((*self)->socket);
    free(*self);
    *self = NULL;
}

static void send_request(const fork_server *self, const char *verb, const char *name,
                         const int *descriptors)
{
    AUTO_FREE char *text = text_format("%s %s", verb, name);
    struct iovec content = {.iov_base = text, .iov_len = strlen(text)};
    struct msghdr request = {.msg_iov = &content, .msg_iovlen = 1};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(FORK_FD_COUNT * sizeof(int))] = {0};
    if (descriptors) {
        request.msg_control = control;
        request.msg_controllen = sizeof control;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&request);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(FORK_FD_COUNT * sizeof(int));
        memcpy(CMSG_DATA(rights), descriptors, FORK_FD_COUNT * sizeof(int));
    }
    /* A server that cannot be told to kill must not stay in use: this makes it count as gone. */
    if (sendmsg(self->socket, &request, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
        shutdown(self->socket, SHUT_RDWR);
}

void fork_server_fork(fork_server *self, const char *name, int folder,
                      const int pipes[JAIL_PIPE_COUNT])
{
    int descriptors[] = {folder, pipes[JAIL_PRINTED], pipes[JAIL_JOB], pipes[JAIL_REPLY]};
    send_request(self, "fork", name, descriptors);
}

void fork_server_kill(fork_server *self, const char *name)
{
    send_request(self, "kill", name, NULL);
}

bool fork_server_is_stopped(const fork_server *self)
{
    siginfo_t news = {0};
    return waitid(P_PID, (id_t)self->pid, &news, WSTOPPED | WNOHANG | WNOWAIT) == 0 && news.si_pid;
}

int fork_server_fd(const fork_server *self)
{
    return self->socket;
}

static server_event_kind kind_named(const char *name)
{
    if (text_equal(name, "forked"))
        return SERVER_FORKED;
    if (text_equal(name, "exited"))
        return SERVER_EXITED;
    return text_equal(name, "refused") ? SERVER_REFUSED : SERVER_GONE;
}

server_event fork_server_next_event(fork_server *self)
{
    json_auto_t *fields = receive(self);
    server_event event = {
        .kind = kind_named(field_text(fields, "event")),
        .wait_status = (int)field_integer(fields, "status", 0),
        .cpu_ms = field_integer(fields, "cpu_ms", 0),
    };
    (void)snprintf(event.name, sizeof event.name, "%s", field_text_or(fields, "name", ""));
    fail(&event.why, KIND_SANDBOX_FAILED, "%s",
         field_text_or(fields, "reason", "the fork server has ended"));
    return event;
}
