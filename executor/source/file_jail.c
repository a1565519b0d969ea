#include "executor/source/file_jail.h"
#include "common/jail/syscalls.h"
#include "common/memory.h"
#include "common/text.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

static const syscall_rule file_calls[] = {
    /* A database's locks, and the index of its write-ahead log. */
    {"fcntl", 1, ALL_BITS, F_GETLK},
    {"fcntl", 1, ALL_BITS, F_SETLK},
    {"mmap", 3, MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB, MAP_SHARED},
    /* Scratch files. */
    {.name = "unlink"},
    {"unlinkat", 2, ALL_BITS, 0},
    /* qsort asks how much memory there is. */
    {.name = "sysinfo"},
};

#define THREAD_BITS (CLONE_VM | CLONE_THREAD | CLONE_FILES)

/* A thread is in the jail of its maker. */
static const syscall_rule thread_calls[] = {
    {"clone", 0, THREAD_BITS, THREAD_BITS},
    /* A filter cannot see its flags. On this error, glibc uses clone. */
    {.name = "clone3", .value = ENOSYS},
    /* pthread_join waits for the kernel, which does not wake a private futex. */
    {"futex", 1, ALL_BITS & ~FUTEX_CLOCK_REALTIME, FUTEX_WAIT_BITSET},
    {.name = "set_robust_list"},
    {.name = "rseq"},
    {.name = "sched_getaffinity"},
    {.name = "getcpu"},
    {"madvise", 2, ALL_BITS, MADV_FREE},
    {.name = "flock"},
    {.name = "rename"},
    {.name = "renameat"},
};

/* What the loader asks for. The program is in the same jail. */
static const syscall_rule program_calls[] = {
    {.name = "execve"},          {.name = "arch_prctl"}, {.name = "set_tid_address"},
    {.name = "set_robust_list"}, {.name = "rseq"},       {.name = "rename"},
    {.name = "renameat"},
};

/* An errno, until the filter has been built. */
static int filter_error = EINPROGRESS;

void file_jail_prepare(void)
{
    filter_error = syscalls_compile(file_calls, COUNT_OF(file_calls)) ? 0 : errno;
}

/* Gives 0 or an errno. */
static int compile_with(const syscall_rule *further, size_t count)
{
    size_t total = COUNT_OF(file_calls) + count;
    AUTO_FREE syscall_rule *rules = memory_new(total, sizeof *rules);
    memcpy(rules, file_calls, sizeof file_calls);
    memcpy(rules + COUNT_OF(file_calls), further, count * sizeof *rules);
    return syscalls_compile(rules, total) ? 0 : errno;
}

int open_without_links(const char *path, int flags, mode_t mode)
{
    AUTO_FREE char *copy = text_copy(path);
    char *rest = copy;
    int at = open("/", O_PATH | O_CLOEXEC);
    while (at >= 0 && rest) {
        const char *part = strsep(&rest, "/");
        int wanted = rest ? O_PATH | O_DIRECTORY : flags;
        int next = openat(at, *part ? part : ".", wanted | O_NOFOLLOW | O_CLOEXEC, mode);
        close(at);
        at = next;
    }
    return at;
}

file_jail file_jail_begin(void)
{
    int rules = paths_new_rules();
    return (file_jail){.rules = rules, .error = rules < 0 ? errno : 0};
}

static void allow(file_jail *self, const char *path, mode_t type, paths_access access)
{
    AUTO_CLOSE int fd = open_without_links(path, O_PATH, 0);
    struct stat status;
    if (self->error || fd < 0 || fstat(fd, &status) != 0 || (status.st_mode & S_IFMT) != type)
        return;
    if (!paths_allow(self->rules, fd, access))
        self->error = errno;
}

void file_jail_allow_file(file_jail *self, const char *path, paths_access access)
{
    allow(self, path, S_IFREG, access);
}

void file_jail_allow_folder(file_jail *self, const char *path, paths_access access)
{
    allow(self, path, S_IFDIR, access);
}

/* A kernel or container without the feature must not stop the work. A shortage of memory or
 * descriptors, which someone could bring about, must not lift the jail. */
static bool is_for_want_of_support(int error)
{
    return error == ENOSYS || error == EOPNOTSUPP || error == EPERM || error == EINVAL;
}

static jail_outcome explain(const char *feature, int error, failure *why)
{
    fail(why, KIND_EXECUTION_FAILED, "the process that reads the file cannot be jailed: %s: %s",
         feature, strerror(error));
    return is_for_want_of_support(error) ? JAIL_UNAVAILABLE : JAIL_FAILED;
}

/* An executor that was started by hand may have other programs' secrets there. */
static void wipe_environment(void)
{
    for (char **variable = environ; *variable; variable++)
        if (!text_starts_with(*variable, "TZ"))
            explicit_bzero(*variable, strlen(*variable));
}

jail_outcome file_jail_enter(file_jail *self, failure *why)
{
    wipe_environment();
    if (self->needs == NEEDS_THREADS)
        filter_error = compile_with(thread_calls, COUNT_OF(thread_calls));
    else if (self->needs == NEEDS_PROGRAM)
        filter_error = compile_with(program_calls, COUNT_OF(program_calls));
    AUTO_CLOSE int rules = self->rules;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_set_report_fd((void *)STDERR_FILENO); /* a report's own file would not open */
#endif
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return explain("no_new_privs", errno, why);
    if (!self->error && !paths_confine(rules))
        self->error = errno;
    int calls_error = filter_error;
    if (!calls_error && !syscalls_confine())
        calls_error = errno;

    if (calls_error && (!self->error || is_for_want_of_support(self->error)))
        return explain("seccomp", calls_error, why);
    return self->error ? explain("Landlock", self->error, why) : JAIL_ENTERED;
}

bool file_jail_keeps_from(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 && errno == EACCES && access(path, R_OK) == 0;
}
