#include "client/cli/up/supervisor.h"
#include "client/cli/home.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include <signal.h>
#include <sys/wait.h>

enum { STOP_GRACE_MS = 10000, TRIM_LOGS_EVERY_MS = 10000 };

static sigset_t watched_signals(void)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGTERM);
    sigaddset(&watched, SIGINT);
    /* Under nohup a hang-up is ignored, and stays so. */
    struct sigaction hang_up;
    if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN)
        sigaddset(&watched, SIGHUP);
    return watched;
}

void supervisor_take_signals(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL);
    sigset_t watched = watched_signals();
    sigprocmask(SIG_BLOCK, &watched, NULL);
}

/* The signal that asks for a stop, or 0. */
static int await_signal(int64_t timeout_ms)
{
    sigset_t watched = watched_signals();
    struct timespec timeout = {.tv_sec = timeout_ms / 1000, .tv_nsec = timeout_ms % 1000 * 1000000};
    int number = sigtimedwait(&watched, NULL, &timeout);
    return number > 0 && number != SIGCHLD ? number : 0;
}

/* Tells `askq restart` and `askq doctor` who is running. */
static void publish(const lineup *system)
{
    json_auto_t *members = json_array();
    for (size_t index = 0; index < system->count; index++) {
        const process *member = &system->members[index];
        json_t *entry = json_pack("{s:s, s:s?, s:i}", "name", member->name, "role", member->role,
                                  "pid", (int)member->pid);
        if (member->abandoned || (member->pid == 0 && member->quick_failures > 0)) {
            AUTO_FREE char *words = process_last_words(member);
            field_set_text(entry, "problem", words);
        }
        json_array_append_new(members, entry);
    }
    AUTO_BUFFER buffer text = {0};
    json_append(&text, members);
    failure why;
    if (!home_write("run/processes.json", buffer_text(&text), &why))
        log_write(LEVEL_WARNING, NULL, "%s", why.message);
}

/* The next member that has ended, or NULL. As a container's first process it reaps orphans too. */
static process *reap(lineup *system)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (size_t index = 0; index < system->count; index++) {
            if (system->members[index].pid == pid) {
                process_ended(&system->members[index], status, clock_monotonic_ms());
                return &system->members[index];
            }
        }
    }
    return NULL;
}

/* Returns the time until the next start that is due, at most wait_ms. */
static int64_t start_due(lineup *system, int64_t wait_ms)
{
    int64_t now_ms = clock_monotonic_ms();
    bool changed = false;
    for (size_t index = 0; index < system->count; index++) {
        process *member = &system->members[index];
        if (member->pid != 0 || member->abandoned)
            continue;
        if (member->restart_ms <= now_ms) {
            process_start(member, now_ms);
            changed = true;
        } else if (member->restart_ms - now_ms < wait_ms) {
            wait_ms = member->restart_ms - now_ms;
        }
    }
    if (changed)
        publish(system);
    return wait_ms;
}

static void trim_logs(lineup *system)
{
    if (clock_monotonic_ms() < system->trim_logs_ms)
        return;
    system->trim_logs_ms = clock_monotonic_ms() + TRIM_LOGS_EVERY_MS;
    for (size_t index = 0; index < system->count; index++)
        process_trim_log(&system->members[index]);
}

bool supervisor_step(lineup *system, int timeout_ms)
{
    trim_logs(system);
    if (await_signal(start_due(system, timeout_ms)) != 0)
        return false;
    for (const process *ended; (ended = reap(system));) {
        publish(system);
        if (system->ready) {
            AUTO_FREE char *words = process_last_words(ended);
            log_write(LEVEL_WARNING, NULL, "%s has ended and %s: %s", ended->name,
                      ended->abandoned ? "stays down" : "starts again", words);
        }
    }
    return true;
}

/* Returns how many are running. Signal 0 only counts them. */
static size_t signal_stage(const lineup *system, stage chosen, int number)
{
    size_t running = 0;
    for (size_t index = 0; index < system->count; index++) {
        const process *member = &system->members[index];
        if (member->stage == chosen && member->pid > 0) {
            kill(member->pid, number);
            running++;
        }
    }
    return running;
}

static void stop_stage(lineup *system, stage chosen, int64_t patience_ms)
{
    int64_t deadline_ms = clock_monotonic_ms() + patience_ms;
    /* A stopped process acts on nothing until it continues. Sent any later, this would cancel the
     * stop with which LeakSanitizer checks a process at its exit. */
    signal_stage(system, chosen, SIGCONT);
    signal_stage(system, chosen, SIGTERM);
    while (signal_stage(system, chosen, 0) > 0) {
        int64_t left_ms = deadline_ms - clock_monotonic_ms();
        if (left_ms <= 0)
            signal_stage(system, chosen, SIGKILL);
        if (await_signal(left_ms > 0 ? left_ms : STOP_GRACE_MS) == SIGINT)
            deadline_ms = 0;
        while (reap(system)) {
        }
    }
}

void supervisor_stop(lineup *system)
{
    int64_t drain_ms = (int64_t)(1000 * setting_number("drain_timeout"));
    for (stage next = 0; next < STAGE_COUNT; next++)
        stop_stage(system, next, STOP_GRACE_MS + (next == STAGE_WORKERS ? drain_ms : 0));
    home_remove("run/processes.json");
    home_remove("run/gateway.url");
}
