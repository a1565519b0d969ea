/* askq backup and askq restore. A backup is a compressed tar of the home's data and keys. */
#include "client/cli/commands.h"
#include "client/cli/home.h"
#include "client/console/terminal.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BACKUP_ATTEMPTS = 5, MANIFEST_MAX_BYTES = 1 << 16, TAR_FILE_GREW = 1, OPEN_FOLDERS_MAX = 8 };

static const char *const members[] = {"format",   "owner.key", "gateway.key", "fernet.key",
                                      "settings", "curve",     "redis"};

static bool home_has(const char *relative)
{
    AUTO_FREE char *path = settings_home_path(relative);
    return access(path, F_OK) == 0;
}

/* Runs tar with the archive as its descriptor `as`, and returns its exit status. */
static int run_tar(const char *const *arguments, int archive, int as)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, archive, as);
    pid_t pid;
    int status = 0;
    bool ran = posix_spawnp(&pid, "tar", &actions, NULL, (char *const *)arguments, environ) == 0 &&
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
    const char *arguments[16 + COUNT_OF(members)] = {"tar",
                                                     "-czf",
                                                     "-",
                                                     "--owner=0",
                                                     "--group=0",
                                                     "--exclude=temp-*",
                                                     "--warning=no-file-changed",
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
        int status = emptied ? run_tar(arguments, archive, STDOUT_FILENO) : -1;
        if (digest_matches(&before, manifest_digest().hex)) {
            return ((status == 0 || status == TAR_FILE_GREW) && fsync(archive) == 0) ||
                   fail(why, KIND_INVALID_REQUEST, "tar could not write the backup");
        }
    }
    return fail(why, KIND_OVERLOADED, "Redis kept rewriting its log; try again at a quieter time");
}

static bool uses_outside_redis(void)
{
    json_auto_t *processes = home_processes();
    return setting_text("redis_url") ||
           (processes && !text_equal(field_text(json_array_get(processes, 0), "name"), "redis"));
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
    bool written = archive >= 0 && archive_home(archive, &call->why);
    if (written && rename(draft, path) == 0) {
        say(stdout, STYLE_PLAIN, "Saved %s. It holds the keys: keep it private.\n", path);
        return true;
    }
    if (archive < 0 || written)
        fail(&call->why, KIND_INVALID_REQUEST, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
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
    if (run_tar(NAMES("tar", "-xzf", "-", "--no-same-owner", "-C", staging), archive,
                STDIN_FILENO) != 0 ||
        access(log, F_OK) != 0) {
        return fail(why, KIND_INVALID_REQUEST,
                    "%s is not a whole backup of askq; nothing was changed", path);
    }
    AUTO_FREE char *home = settings_home_path("");
    return home_check_format(staging, why) && set_aside(home, why) &&
           move_members(staging, home, why);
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
    nftw(staging, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
    if (restored)
        say(stdout, STYLE_PLAIN, "Restored. Start it with `askq up`.\n");
    return restored;
}
