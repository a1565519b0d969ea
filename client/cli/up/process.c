#include "client/cli/up/process.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

enum {
    FIRST_DELAY_MS = 100,
    DOUBLINGS_MAX = 7,
    HEALTHY_AFTER_MS = 30000,
    EXIT_NO_PROGRAM = 127,
    LOG_MAX_BYTES = 16 << 20,
    LOG_TAIL_BYTES = 4096,
};

void process_release(process *self)
{
    free(self->name);
    free(self->folder);
    json_decref(self->arguments);
    json_decref(self->environment);
}

static char *log_path(const process *self, const char *suffix)
{
    AUTO_FREE char *relative = text_format("logs/%s.log%s", self->name, suffix);
    return settings_home_path(relative);
}

/* A NULL-terminated vector that borrows the array's strings. The caller frees it. */
static char **vector_of(const json_t *strings)
{
    char **vector = memory_new(json_array_size(strings) + 1, sizeof *vector);
    for (size_t index = 0; index < json_array_size(strings); index++)
        vector[index] = (char *)json_string_value(json_array_get(strings, index));
    return vector;
}

static json_t *assignments_of(json_t *environment)
{
    json_t *assignments = json_array();
    const char *name;
    json_t *value;
    json_object_foreach (environment, name, value) {
        AUTO_FREE char *assignment = text_format("%s=%s", name, json_string_value(value));
        json_array_append_new(assignments, json_string_nocheck(assignment));
    }
    return assignments;
}

/* Runs between fork and exec while ZeroMQ's threads may hold locks, so it allocates nothing. */
static void become(const process *self, pid_t parent, const char *log, char **arguments,
                   char **environment)
{
    /* Its own group, so that Ctrl-C reaches only the supervisor, which stops things in order. */
    setpgid(0, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        return;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int input = open("/dev/null", O_RDONLY);
    int output = open(log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (input < 0 || output < 0 || dup2(input, STDIN_FILENO) < 0 ||
        dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
        return;
    closefrom(STDERR_FILENO + 1);
    if (!self->folder || chdir(self->folder) == 0)
        execvpe(arguments[0], arguments, environment);
    _exit(errno == ENOENT || errno == EACCES ? EXIT_NO_PROGRAM : EXIT_FAILURE);
}

void process_start(process *self, int64_t now_ms)
{
    AUTO_FREE char *log = log_path(self, "");
    AUTO_FREE char **arguments = vector_of(self->arguments);
    json_auto_t *assignments = assignments_of(self->environment);
    AUTO_FREE char **environment = vector_of(assignments);
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        become(self, parent, log, arguments, environment);
        _exit(EXIT_FAILURE);
    }
    self->started_ms = now_ms;
    self->pid = pid;
    if (pid < 0)
        process_ended(self, W_EXITCODE(EXIT_FAILURE, 0), now_ms);
}

static bool exited_with(const process *self, int code)
{
    return WIFEXITED(self->last_status) && WEXITSTATUS(self->last_status) == code;
}

void process_ended(process *self, int status, int64_t now_ms)
{
    self->pid = 0;
    self->last_status = status;
    /* A program that has run and is missing now is being upgraded. */
    bool never_ran = self->restart_ms == 0;
    self->abandoned =
        exited_with(self, EX_CONFIG) || (never_ran && exited_with(self, EXIT_NO_PROGRAM));
    bool was_stopped =
        exited_with(self, 0) ||
        (WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM));
    bool was_healthy = was_stopped || now_ms - self->started_ms > HEALTHY_AFTER_MS;
    self->quick_failures = was_healthy ? 0 : self->quick_failures + 1;
    int doublings = self->quick_failures < DOUBLINGS_MAX ? self->quick_failures : DOUBLINGS_MAX;
    self->restart_ms = now_ms + ((int64_t)FIRST_DELAY_MS << doublings);
}

static char *last_log_line(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    off_t end = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    char tail[LOG_TAIL_BYTES + 1] = {0};
    ssize_t size =
        fd < 0 ? 0
               : pread(fd, tail, LOG_TAIL_BYTES, end > LOG_TAIL_BYTES ? end - LOG_TAIL_BYTES : 0);
    while (size > 0 && tail[size - 1] == '\n')
        tail[--size] = '\0';
    const char *newline = strrchr(tail, '\n');
    const char *line = newline ? newline + 1 : tail;
    json_auto_t *entry = json_loads(line, 0, NULL);
    return text_copy(field_text_or(entry, "message", line));
}

char *process_last_words(const process *self)
{
    if (exited_with(self, EXIT_NO_PROGRAM)) {
        return text_format("%s is not installed, or cannot be run",
                           json_string_value(json_array_get(self->arguments, 0)));
    }
    AUTO_FREE char *path = log_path(self, "");
    if (WIFSIGNALED(self->last_status))
        return text_format("it was ended by signal %d; see %s", WTERMSIG(self->last_status), path);
    AUTO_FREE char *line = last_log_line(path);
    return text_format("%s (exit status %d; see %s)", line, WEXITSTATUS(self->last_status), path);
}

/* Copied and emptied, because the process keeps its descriptor. */
void process_trim_log(const process *self)
{
    AUTO_FREE char *path = log_path(self, "");
    struct stat facts;
    if (stat(path, &facts) != 0 || facts.st_size < LOG_MAX_BYTES)
        return;
    AUTO_FREE char *older = log_path(self, ".1");
    AUTO_BUFFER buffer content = {0};
    failure ignored;
    if (file_read(path, (size_t)LOG_MAX_BYTES * 8, &content, &ignored))
        file_replace(older, content.data, content.size, 0600, &ignored);
    (void)!truncate(path, 0);
}
