/* askq backup and askq restore. A backup is a compressed tar of the home's data and keys. Results
 * that are stored elsewhere follow in a second one, as if they too lay in the home. */
#include "client/cli/commands.h"
#include "client/cli/home.h"
#include "client/cli/up/revived.h"
#include "client/console/terminal.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BACKUP_ATTEMPTS = 5, MANIFEST_MAX_BYTES = 1 << 16, TAR_FILE_GREW = 1 };

/* An upload or a result is stored before the record that names it, so these are read last. */
static const char *const members[] = {"format",   "owner.key", "gateway.key", "fernet.key",
                                      "settings", "curve",     "redis",       "revoked",
                                      "uploads",  "results"};

static bool home_has(const char *relative)
{
    AUTO_FREE char *path = settings_home_path(relative);
    return access(path, F_OK) == 0;
}

/* Runs a program with `archive` as its descriptor `as`, and returns its exit status. */
static int run_program(const char *const *arguments, int archive, int as)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, archive, as);
    pid_t pid;
    int status = 0;
    bool ran =
        posix_spawnp(&pid, arguments[0], &actions, NULL, (char *const *)arguments, environ) == 0 &&
        waitpid(pid, &status, 0) == pid && WIFEXITED(status);
    posix_spawn_file_actions_destroy(&actions);
    return ran ? WEXITSTATUS(status) : -1;
}

static digest manifest_digest(void)
{
    AUTO_FREE char *path = settings_home_path("redis/appendonlydir/appendonly.aof.manifest");
    AUTO_BUFFER buffer text = {0};
    failure ignored;
    file_read(path, MANIFEST_MAX_BYTES, &text, &ignored);
    return digest_of(buffer_text(&text), text.size);
}

/* Redis only appends to its log, and any start of the log is a consistent state. So a copy is good
 * unless Redis rewrote the log meanwhile, which changes its manifest. */
static bool archive_home(int archive, failure *why)
{
    AUTO_FREE char *home = settings_home_path("");
    const char *arguments[18 + COUNT_OF(members)] = {"tar",
                                                     "-czf",
                                                     "-",
                                                     "--owner=0",
                                                     "--group=0",
                                                     "--anchored",
                                                     "--exclude=redis/*temp-*",
                                                     "--exclude=uploads/*/.*",
                                                     "--warning=no-file-changed",
                                                     "--warning=no-file-removed",
                                                     "-C",
                                                     home};
    const char **next = arguments;
    while (*next)
        next++;
    for (size_t index = 0; index < COUNT_OF(members); index++)
        if (home_has(members[index]))
            *next++ = members[index];
    for (int attempt = 0; attempt < BACKUP_ATTEMPTS; attempt++) {
        digest before = manifest_digest();
        bool emptied = ftruncate(archive, 0) == 0 && lseek(archive, 0, SEEK_SET) == 0;
        int status = emptied ? run_program(arguments, archive, STDOUT_FILENO) : -1;
        if (digest_matches(&before, manifest_digest().hex)) {
            return ((status == 0 || status == TAR_FILE_GREW) && fsync(archive) == 0) ||
                   fail(why, KIND_INVALID_REQUEST, "tar could not write the backup");
        }
    }
    return fail(why, KIND_OVERLOADED, "Redis kept rewriting its log; try again at a quieter time");
}

/* Only the broker knows the result store. It does nothing if that is the home's own folder. */
static bool copy_results(const char *direction, const char *folder)
{
    AUTO_FREE char *broker = path_beside_program("askq-broker");
    AUTO_FREE char *home = settings_home_path("");
    setenv("ASKQ_HOME", home, true);
    return run_program(NAMES(broker, direction, folder), STDERR_FILENO, STDOUT_FILENO) == 0;
}

static bool append_results(int archive, const char *staging, failure *why)
{
    AUTO_FREE char *results = text_format("%s/results", staging);
    if (!folder_make(results, why))
        return false;
    if (!copy_results("export-results", results))
        return fail(why, KIND_INVALID_REQUEST, "the result store could not be read");
    bool is_empty = rmdir(results) == 0;
    return is_empty ||
           (run_program(
                NAMES("tar", "-czf", "-", "--owner=0", "--group=0", "-C", staging, "results"),
                archive, STDOUT_FILENO) == 0 &&
            fsync(archive) == 0) ||
           fail(why, KIND_INVALID_REQUEST, "tar could not write the backup");
}

static bool archive_outside_results(int archive, const char *draft, failure *why)
{
    AUTO_FREE char *staging = text_format("%s.staging", draft);
    bool appended = append_results(archive, staging, why);
    folder_remove(staging);
    return appended;
}

static bool uses_outside_redis(void)
{
    json_auto_t *processes = home_processes();
    return setting_text("redis_url") ||
           (processes && !text_equal(field_text(json_array_get(processes, 0), "name"), "redis"));
}

static void warn_of_outside_uploads(void)
{
    failure ignored;
    if (settings_load(FOR_EXECUTOR, &ignored) && setting_text("uploads"))
        say(stderr, STYLE_PLAIN, "Uploaded files are in %s: back that folder up too.\n",
            setting_text("uploads"));
}

bool command_backup(invocation *call)
{
    if (!settings_load(FOR_BROKER, &call->why))
        return false;
    if (uses_outside_redis() || !home_has("redis/appendonlydir")) {
        return fail(&call->why, KIND_INVALID_REQUEST,
                    "this home has no private Redis to back up. For an outside one, use its own "
                    "backup and keep the home's .key files with it");
    }
    const char *path = call->arguments[0];
    AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
    AUTO_CLOSE int archive = mkostemp(draft, O_CLOEXEC);
    bool written = archive >= 0 && archive_home(archive, &call->why) &&
                   archive_outside_results(archive, draft, &call->why);
    if (written && rename(draft, path) == 0) {
        say(stdout, STYLE_PLAIN, "Saved %s. It holds the keys: keep it private.\n", path);
        warn_of_outside_uploads();
        return true;
    }
    if (archive < 0 || written)
        fail(&call->why, KIND_INVALID_REQUEST, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

static bool move_members(const char *from_folder, const char *to_folder, failure *why)
{
    for (size_t index = 0; index < COUNT_OF(members); index++) {
        AUTO_FREE char *from = text_format("%s/%s", from_folder, members[index]);
        AUTO_FREE char *to = text_format("%s/%s", to_folder, members[index]);
        if (rename(from, to) != 0 && errno != ENOENT)
            return fail(why, KIND_INVALID_REQUEST, "cannot move %s: %s", from, strerror(errno));
    }
    return true;
}

/* A new folder in the home, or NULL. The caller frees the path. */
static char *new_folder(const char *pattern, failure *why)
{
    char *path = settings_home_path(pattern);
    if (!mkdtemp(path)) {
        fail(why, KIND_INVALID_REQUEST, "cannot make %s: %s", path, strerror(errno));
        free(path);
        return NULL;
    }
    return path;
}

static bool set_aside(const char *home, failure *why)
{
    AUTO_FREE char *aside = new_folder("replaced-XXXXXX", why);
    if (!aside || !move_members(home, aside, why))
        return false;
    /* That fails unless the folder is empty. */
    if (rmdir(aside) != 0)
        say(stderr, STYLE_PLAIN, "What the home held is now in %s.\n", aside);
    return true;
}

static bool restore_through(const char *staging, const char *path, failure *why)
{
    AUTO_CLOSE int archive = open(path, O_RDONLY | O_CLOEXEC);
    if (archive < 0)
        return fail(why, KIND_INVALID_REQUEST, "cannot read %s: %s", path, strerror(errno));
    AUTO_FREE char *log = text_format("%s/redis/appendonlydir", staging);
    if (run_program(NAMES("tar", "-xzf", "-", "--ignore-zeros", "--no-same-owner", "-C", staging),
                    archive, STDIN_FILENO) != 0 ||
        access(log, F_OK) != 0) {
        return fail(why, KIND_INVALID_REQUEST,
                    "%s is not a whole backup of askq; nothing was changed", path);
    }
    AUTO_FREE char *home = settings_home_path("");
    return home_check_format(staging, why) && revived_keep_out(staging, why) &&
           set_aside(home, why) && move_members(staging, home, why);
}

/* The restored settings may name a store, into which the results then move. */
static bool restore_outside_results(failure *why)
{
    AUTO_FREE char *results = settings_home_path("results");
    return !home_has("results") || copy_results("import-results", results) ||
           fail(why, KIND_INVALID_REQUEST,
                "all is restored, but the results are not yet in the result store: finish with "
                "`askq-broker import-results %s`",
                results);
}

bool command_restore(invocation *call)
{
    if (!home_lock(&call->why))
        return false;
    if (home_has("owner.key") && !field_flag(call->flags, "force")) {
        return fail(&call->why, KIND_INVALID_REQUEST,
                    "this home has data; --force sets it aside and restores");
    }
    AUTO_FREE char *staging = new_folder("restoring-XXXXXX", &call->why);
    if (!staging)
        return false;
    bool restored = restore_through(staging, call->arguments[0], &call->why);
    folder_remove(staging);
    restored = restored && restore_outside_results(&call->why);
    if (restored)
        say(stdout, STYLE_PLAIN, "Restored. Start it with `askq up`.\n");
    return restored;
}
