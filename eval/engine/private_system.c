#include "eval/engine/private_system.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEY_MAX_BYTES = 4096, EXIT_NOT_STARTED = 127 };

struct private_system {
    char *home;
    pid_t supervisor;
    int announcements; /* stays open, so that the supervisor never writes to a closed pipe */
};

/* The user's settings could lead it to their own Redis, broker or model. */
static char **environment_without_settings(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **kept = memory_new(count + 1, sizeof *kept);
    for (size_t from = 0, to = 0; from < count; from++)
        if (!text_starts_with(environ[from], "ASKQ_"))
            kept[to++] = environ[from];
    return kept;
}

static pid_t spawn_supervisor(const char *home, bool with_sandbox, int output)
{
    AUTO_FREE char *program = path_beside_program("askq");
    AUTO_FREE char **environment = environment_without_settings();
    const char *arguments[] = {program,
                               "up",
                               "--home",
                               home,
                               "--planners=0",
                               "--executors=1",
                               with_sandbox ? "--sandboxes=1" : "--sandboxes=0",
                               "--http=off",
                               "--redis-fsync=everysec",
                               "--log-level=error",
                               NULL};
    pid_t child = fork();
    if (child == 0) {
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(output, STDOUT_FILENO);
        execve(program, (char *const *)arguments, environment);
        _exit(EXIT_NOT_STARTED);
    }
    return child;
}

static bool launch(private_system *self, bool with_sandbox)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    self->announcements = ends[0];
    self->supervisor = spawn_supervisor(self->home, with_sandbox, ends[1]);
    close(ends[1]);
    char first;
    return read(self->announcements, &first, 1) == 1;
}

private_system *private_system_start(bool with_sandbox, failure *why)
{
    const char *parent = getenv("TMPDIR");
    char *home = text_format("%s/askq-eval-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(home)) {
        fail(why, KIND_INVALID_REQUEST, "cannot make %s: %s", home, strerror(errno));
        free(home);
        return NULL;
    }
    private_system *self = NEW(private_system);
    *self = (private_system){.home = home, .announcements = -1};
    if (!launch(self, with_sandbox)) {
        fail(why, KIND_NO_BROKER, "the temporary askq that executes the queries did not start");
        private_system_destroy(&self);
    }
    return self;
}

connection *private_system_connect(const private_system *self, failure *why)
{
    AUTO_FREE char *key_path = text_format("%s/owner.key", self->home);
    AUTO_BUFFER buffer key = {0};
    if (!file_read(key_path, KEY_MAX_BYTES, &key, why))
        return NULL;
    buffer_truncate(&key, strcspn(buffer_text(&key), "\n"));
    AUTO_FREE char *endpoint = link_local_endpoint(self->home);
    broker_link *link = link_new(endpoint, NULL, why);
    return link ? connection_new(&link, buffer_text(&key)) : NULL;
}

void private_system_destroy(private_system **self)
{
    if (!*self)
        return;
    if ((*self)->supervisor > 0) {
        kill((*self)->supervisor, SIGTERM);
        while (waitpid((*self)->supervisor, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    memory_close_fd(&(*self)->announcements);
    folder_remove((*self)->home);
    free((*self)->home);
    free(*self);
    *self = NULL;
}
