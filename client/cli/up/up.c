/* askq up and askq down. */
#include "client/cli/commands.h"
#include "client/cli/home.h"
#include "client/cli/up/local_model.h"
#include "client/cli/up/readiness.h"
#include "client/cli/up/supervisor.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { IDLE_STEP_MS = 10000, DOWN_CHECK_MS = 10, STARTER_FD = 3 };

static void announce(const invocation *call, const char *headline, pid_t supervisor)
{
    AUTO_FREE char *home = settings_home_path("");
    AUTO_FREE char *url = home_read_line("run/gateway.url");
    AUTO_FREE char *key = home_read_line("owner.key");
    AUTO_FREE char *link = url && key ? text_format("%s/#key=%s", url, key) : NULL;
    if (call->json) {
        json_auto_t *facts =
            json_pack("{s:i, s:s?, s:s?}", "pid", (int)supervisor, "url", url, "link", link);
        field_set_text(facts, "home", home);
        print_json(facts);
    } else {
        say(stdout, STYLE_GOOD, "%s in %s\n", headline, home);
        if (link)
            say(stdout, STYLE_PLAIN, "Open %s\n", link);
    }
    (void)fflush(stdout);
}

static void report_absences(const lineup *system)
{
    for (size_t index = 0; index < system->count; index++) {
        const process *member = &system->members[index];
        if (member->abandoned) {
            AUTO_FREE char *words = process_last_words(member);
            say(stderr, STYLE_WARNING, "warning: going on without %s: %s\n", member->name, words);
        }
    }
    bool has_model = setting_text("llm_provider") || setting_text("llm_url") || system->model_port;
    if (!has_model && setting_integer("planners") > 0) {
        say(stderr, STYLE_DIM,
            "No model is set. For questions, start with `askq up --model auto`, which downloads "
            "one, or set ASKQ_LLM_PROVIDER.\n");
    }
}

/* Lets go of the terminal, and then tells the process that waits for the start. */
static void go_to_background(void)
{
    AUTO_FREE char *path = settings_home_path("logs/up.log");
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO_CLOSE int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
        dup2(log >= 0 ? log : nothing, STDERR_FILENO);
    }
    (void)!write(STARTER_FD, "+", 1);
    close(STARTER_FD);
}

static bool prepare(lineup *system, failure *why)
{
    if (!home_lock(why) || !home_prepare(why) || !lineup_from_settings(system, why))
        return false;
    home_remove("run/gateway.url");
    /* Commands read the owner's key from the home, also when a setting gave it. */
    const char *owner_key = setting_text("owner_key");
    return !owner_key || home_write("owner.key", owner_key, why);
}

static bool supervise(invocation *call)
{
    supervisor_take_signals();
    log_start("askq up");
    __attribute__((cleanup(lineup_release))) lineup system = {0};
    if (!prepare(&system, &call->why))
        return false;
    bool ready = await_readiness(&system, &call->why);
    if (ready) {
        lineup_keep_gateway_port(&system);
        report_absences(&system);
        announce(call, "askq is ready", getpid());
        if (field_flag(call->flags, "detach"))
            go_to_background();
        while (supervisor_step(&system, IDLE_STEP_MS)) {
        }
    }
    supervisor_stop(&system);
    return ready;
}

/* The child reports its own failure on the terminal that it still shares. */
static bool supervise_detached(invocation *call)
{
    int started[2];
    pid_t child = pipe(started) == 0 ? fork() : -1;
    if (child < 0)
        return fail(&call->why, KIND_INVALID_REQUEST, "cannot detach: %s", strerror(errno));
    if (child == 0) {
        setsid();
        dup2(started[1], STARTER_FD);
        closefrom(STARTER_FD + 1);
        return supervise(call);
    }
    close(started[1]);
    char mark;
    if (read(started[0], &mark, 1) != 1) {
        int status = 0;
        waitpid(child, &status, 0);
        call->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_REFUSED;
    }
    close(started[0]);
    return true;
}

static bool join_running(invocation *call, pid_t supervisor)
{
    call->broker = connect_as_owner(&call->why);
    AUTO_MESSAGE message *status = call->broker ? invocation_request(call, "status", NULL) : NULL;
    if (status) {
        announce(call, "askq is already running", supervisor);
        say(stderr, STYLE_DIM,
            "It keeps the settings that it started with; `askq down` stops it.\n");
    }
    return status != NULL;
}

bool command_up(invocation *call)
{
    AUTO_FREE char *given = settings_home_path("");
    AUTO_FREE char *home = path_absolute(given);
    if (!setting_override("home", home, &call->why))
        return false;
    /* A home that is running gets no download: it is joined, or its lock refuses this start. */
    pid_t holder = home_holder();
    if (holder <= 0 && !local_model_set_up(call))
        return false;
    if (!field_flag(call->flags, "detach"))
        return supervise(call);
    bool wants_change = call->overrides_settings || field(call->flags, "model");
    return holder > 0 && !wants_change ? join_running(call, holder) : supervise_detached(call);
}

bool command_down(invocation *call)
{
    pid_t supervisor = home_holder();
    if (supervisor <= 0) {
        say(stderr, STYLE_PLAIN, "askq is not running.\n");
        return true;
    }
    if (kill(supervisor, SIGTERM) != 0 && errno != ESRCH) {
        return fail(&call->why, KIND_INVALID_REQUEST, "cannot stop process %d: %s", (int)supervisor,
                    strerror(errno));
    }
    while (home_holder() == supervisor)
        poll(NULL, 0, DOWN_CHECK_MS);
    say(stderr, STYLE_PLAIN, "askq has stopped.\n");
    return true;
}
