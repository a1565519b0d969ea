#include "sandbox/jail/jail.h"
#include "common/jail/paths.h"
#include "common/jail/syscalls.h"
#include "sandbox/test_hooks.h"
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OPEN_FILES_MAX = 128 };

static const char *explain(const char *what)
{
    static char text[256];
    (void)snprintf(text, sizeof text, "%s: %s", what, strerror(errno));
    return text;
}

static bool allow_path(int rules, const char *path, paths_access access)
{
    int fd = open(path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == EACCES;
    bool allowed = paths_allow(rules, fd, access);
    close(fd);
    return allowed;
}

static bool confine_paths(const char *const *readable)
{
    int rules = paths_new_rules();
    if (rules < 0)
        return false;
    bool ok = allow_path(rules, ".", PATHS_WRITE) && allow_path(rules, "/dev/null", PATHS_WRITE);
    for (; ok && *readable; readable++)
        ok = allow_path(rules, *readable, PATHS_READ);
    ok = ok && paths_confine(rules);
    close(rules);
    return ok;
}

static bool lower_limit(int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_max = hard < limit.rlim_max ? hard : limit.rlim_max;
    limit.rlim_cur = soft < limit.rlim_max ? soft : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

static bool limit_resources(const jail_terms *terms)
{
    /* SIGXCPU comes at the soft limit; SIGKILL follows for a block that ignores it. */
    return lower_limit(RLIMIT_CPU, terms->cpu_seconds, terms->cpu_seconds + 1) &&
           lower_limit(RLIMIT_AS, terms->memory_bytes, terms->memory_bytes) &&
           lower_limit(RLIMIT_FSIZE, terms->file_bytes, terms->file_bytes) &&
           lower_limit(RLIMIT_NOFILE, OPEN_FILES_MAX, OPEN_FILES_MAX) &&
           lower_limit(RLIMIT_NPROC, 0, 0) && lower_limit(RLIMIT_CORE, 0, 0);
}

static bool leave_root(const jail_terms *terms)
{
    uid_t id = terms->uid;
    if (geteuid() != 0)
        return true;
    /* A root that may not give a folder away is already confined, by a container without
     * capabilities or by a user namespace with no other user. It keeps its id. */
    if (chown(".", id, id) != 0)
        return errno == EPERM || errno == EINVAL;
    return setgroups(0, NULL) == 0 && setresgid(id, id, id) == 0 && setresuid(id, id, id) == 0;
}

static bool drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capset, &header, none) == 0 && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0;
}

/* Changing user clears this setting, so it comes afterwards. */
static bool die_with(pid_t parent)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && getppid() == parent;
}

const char *jail_prepare(void)
{
    if (paths_landlock_version() < 1)
        return explain("the kernel offers no Landlock (Linux 5.13 or later, with landlock among "
                       "its security modules)");
    if (!syscalls_compile(NULL, 0))
        return explain("cannot build the seccomp filter");
    return NULL;
}

const char *jail_enter(const jail_terms *terms)
{
    pid_t parent = getppid();
    if (jail_is_off())
        return NULL;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return explain("cannot set no_new_privs");
    /* First, while a private folder on the way to these paths can still be crossed. */
    if (!confine_paths(terms->readable))
        return explain("cannot apply the Landlock rules");
    if (!leave_root(terms))
        return explain("cannot change from root to the user of the setting sandbox_uid");
    if (!drop_capabilities())
        return explain("cannot drop capabilities");
    if (!die_with(parent))
        return explain("cannot tie the jail's life to its parent's");
    if (syscall(SYS_close_range, terms->last_fd + 1, ~0U, 0) != 0)
        return explain("cannot close inherited descriptors");
    if (!limit_resources(terms))
        return explain("cannot set resource limits");
    if (!syscalls_confine())
        return explain("cannot apply the seccomp filter");
    return NULL;
}
