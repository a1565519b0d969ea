#include "planner/provider/command.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/fiber.h"
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sysexits.h>

enum { READ_BYTES = 64 << 10, EXIT_POLL_MS = 2, STDERR_SHOWN_BYTES = 400 };
enum { OUTPUT, ERRORS, STREAM_COUNT };

/* The planner's environment without askq's settings, which hold its secrets. */
static char **child_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = (char **)memory_new(count + 1, sizeof(char *));
    for (size_t i = 0, used = 0; i < count; i++)
        if (!text_starts_with(environ[i], "ASKQ_"))
            kept[used++] = environ[i];
    return kept;
}

/* Returns an errno value. The child leads its own group, so that all it starts can be stopped. */
static int spawn(const char *command, const int standard_fds[3], pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = 0; fd < 3; fd++)
        posix_spawn_file_actions_adddup2(&actions, standard_fds[fd], fd);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);

    char **environment = child_environment();
    char *const arguments[] = {"sh", "-c", (char *)command, NULL};
    int error = posix_spawn(child, "/bin/sh", &actions, &attributes, arguments, environment);
    free((void *)environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns an errno value, and leaves the reading ends of the child's streams in `fds`. */
static int start(const char *command, const buffer *input, int fds[STREAM_COUNT], pid_t *child)
{
    AUTO_CLOSE int input_fd = memfd_create("request", MFD_CLOEXEC);
    if (input_fd < 0 || !file_write_all(input_fd, buffer_text(input), input->size) ||
        lseek(input_fd, 0, SEEK_SET) != 0)
        return errno;
    int output[2] = {-1, -1};
    int errors[2] = {-1, -1};
    int error = pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 ? 0 : errno;
    if (!error)
        error = spawn(command, (const int[]){input_fd, output[1], errors[1]}, child);
    memory_close_fd(&output[1]);
    memory_close_fd(&errors[1]);
    fds[OUTPUT] = output[0];
    fds[ERRORS] = errors[0];
    return error;
}

/* Takes what is waiting, and closes the descriptor at the end of its stream. */
static void read_stream(int *fd, buffer *into)
{
    if (*fd < 0)
        return;
    fcntl(*fd, F_SETFL, O_NONBLOCK);
    char chunk[READ_BYTES];
    ssize_t got = read(*fd, chunk, sizeof chunk);
    if (got > 0) {
        buffer_append(into, chunk, (size_t)got);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        close(*fd);
        *fd = -1;
    }
}

/* Reads until the child has closed its output and exited. Any other result leaves it running.
 * Its standard error may stay open for good, in a daemon that it started, as ssh does. */
static delivery collect(pid_t child, int fds[STREAM_COUNT], int64_t deadline_ms, response *out,
                        buffer *errors, int *status)
{
    for (;;) {
        bool is_open = fds[OUTPUT] >= 0;
        if (!is_open && waitpid(child, status, WNOHANG) == child) {
            read_stream(&fds[ERRORS], errors);
            return DELIVERY_ANSWERED;
        }
        int64_t left_ms = deadline_ms - clock_monotonic_ms();
        if (fiber_is_cancelled())
            return DELIVERY_CANCELLED;
        if (left_ms <= 0)
            return DELIVERY_TIMED_OUT;
        if (out->body.size + errors->size > RESPONSE_MAX_BYTES) {
            snprintf(out->problem, sizeof out->problem, "it wrote more than %d MiB",
                     RESPONSE_MAX_BYTES >> 20);
            return DELIVERY_FAILED;
        }
        fiber_wait_readable(fds, STREAM_COUNT, is_open ? left_ms : EXIT_POLL_MS);
        read_stream(&fds[OUTPUT], &out->body);
        read_stream(&fds[ERRORS], errors);
    }
}

static void read_exit(int status, const buffer *errors, response *out)
{
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    if (code == 0) {
        out->status = 200;
        return;
    }
    size_t skipped = errors->size > STDERR_SHOWN_BYTES ? errors->size - STDERR_SHOWN_BYTES : 0;
    out->delivery = code == EX_TEMPFAIL ? DELIVERY_BROKEN : DELIVERY_FAILED;
    snprintf(out->problem, sizeof out->problem, "it exited with status %d. %s", code,
             buffer_text(errors) + skipped);
}

void command_run(const char *command, const buffer *input, int64_t timeout_ms, response *out)
{
    int fds[STREAM_COUNT] = {-1, -1};
    pid_t child = 0;
    int error = start(command, input, fds, &child);
    if (error || child <= 0) {
        out->delivery = DELIVERY_FAILED;
        snprintf(out->problem, sizeof out->problem, "it could not start: %s", strerror(error));
    } else {
        AUTO_BUFFER buffer errors = {0};
        int status = 0;
        out->delivery =
            collect(child, fds, clock_monotonic_ms() + timeout_ms, out, &errors, &status);
        if (out->delivery == DELIVERY_ANSWERED) {
            read_exit(status, &errors, out);
        } else {
            kill(-child, SIGKILL);
            waitpid(child, NULL, 0);
        }
    }
    memory_close_fd(&fds[OUTPUT]);
    memory_close_fd(&fds[ERRORS]);
}
