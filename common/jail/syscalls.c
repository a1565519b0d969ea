#include "common/jail/syscalls.h"
#include "common/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Allowed with any arguments. Landlock judges the paths. */
static const char *const ALWAYS[] = {
    /* open files */
    "read", "readv", "pread64", "write", "writev", "pwrite64", "lseek", "close", "dup", "dup2",
    "dup3", "fsync", "fdatasync", "ftruncate", "getdents64",
    /* paths */
    "stat", "lstat", "fstat", "newfstatat", "statx", "access", "faccessat", "faccessat2",
    "readlink", "readlinkat", "getcwd", "chdir", "mkdir", "mkdirat", "rmdir",
    /* memory */
    "brk", "munmap", "mremap", "mprotect",
    /* the process itself */
    "getpid", "gettid", "getuid", "geteuid", "getgid", "getegid", "getrusage", "times", "uname",
    "getrandom", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "sigaltstack", "sched_yield",
    "restart_syscall", "exit", "exit_group",
    /* time */
    "gettimeofday", "time", "nanosleep", "poll", "ppoll"};

#define OPEN_BITS (O_ACCMODE | O_TRUNC | O_PATH | (O_TMPFILE & ~O_DIRECTORY))
#define OWN_CLOCK_BITS (UINT32_MAX & ~15U)

static const syscall_rule SOMETIMES[] = {
    /* Before ABI 3, Landlock lets O_TRUNC empty a file that is not opened for writing. */
    {"openat", 2, OPEN_BITS, O_RDONLY},
    {"openat", 2, OPEN_BITS & ~O_TRUNC, O_WRONLY},
    {"openat", 2, OPEN_BITS & ~O_TRUNC, O_RDWR},
    /* A file without a name would fill the disk unseen by the worker, which measures the folder.
     * So there is no O_TMPFILE, no unlinking and no renaming over a file. */
    {"unlinkat", 2, ALL_BITS, AT_REMOVEDIR},
    {"renameat2", 4, ALL_BITS, RENAME_NOREPLACE},
    /* Shared memory outlives its mapping, and so would escape the limit on address space. */
    {"mmap", 3, MAP_SHARED | MAP_PRIVATE | MAP_HUGETLB, MAP_PRIVATE},
    {"madvise", 2, ALL_BITS, MADV_DONTNEED},
    {"madvise", 2, ALL_BITS, MADV_HUGEPAGE},
    /* Other commands take locks or aim SIGIO at a process. */
    {"fcntl", 1, ALL_BITS, F_GETFD},
    {"fcntl", 1, ALL_BITS, F_SETFD},
    {"fcntl", 1, ALL_BITS, F_GETFL},
    {"fcntl", 1, ALL_BITS, F_DUPFD_CLOEXEC},
    {"futex", 1, ALL_BITS, FUTEX_WAIT_PRIVATE},
    {"futex", 1, ALL_BITS, FUTEX_WAKE_PRIVATE},
    {"futex", 1, ALL_BITS & ~FUTEX_CLOCK_REALTIME, FUTEX_WAIT_BITSET_PRIVATE},
    /* A negative clock id names another process's processor time. */
    {"clock_gettime", 0, OWN_CLOCK_BITS, 0},
    {"clock_getres", 0, OWN_CLOCK_BITS, 0},
    {"clock_nanosleep", 0, OWN_CLOCK_BITS, 0},
    {"sched_getaffinity", 0, ALL_BITS, 0},
};

static struct sock_filter instructions[BPF_MAXINSNS];
static struct sock_fprog program = {.filter = instructions};

/* libseccomp leaves out a call that this architecture lacks. */
static int allow(scmp_filter_ctx filter, const syscall_rule *rule)
{
    uint32_t action = rule->value && !rule->mask ? SCMP_ACT_ERRNO(rule->value) : SCMP_ACT_ALLOW;
    return seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(rule->name),
                            rule->mask ? 1 : 0,
                            SCMP_CMP(rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value));
}

static int add_rules(scmp_filter_ctx filter, const syscall_rule *further, size_t count)
{
    int error = 0;
    for (size_t i = 0; !error && i < COUNT_OF(ALWAYS); i++)
        error = allow(filter, &(syscall_rule){.name = ALWAYS[i]});
    for (size_t i = 0; !error && i < COUNT_OF(SOMETIMES); i++)
        error = allow(filter, &SOMETIMES[i]);
    for (size_t i = 0; !error && i < count; i++)
        error = allow(filter, &further[i]);
    /* Reading its own limits. */
    if (!error)
        error = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(prlimit64), 2,
                                 SCMP_A0(SCMP_CMP_EQ, 0, 0), SCMP_A2(SCMP_CMP_EQ, 0, 0));
    /* "Not a terminal" is the refusal that Python knows how to do without. */
    if (!error)
        error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOTTY), SCMP_SYS(ioctl), 0);
    return error;
}

static int export_program(scmp_filter_ctx filter)
{
    int fd = memfd_create("filter", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    int error = seccomp_export_bpf(filter, fd);
    ssize_t size = pread(fd, instructions, sizeof instructions, 0);
    close(fd);
    if (error || size <= 0)
        return error ? error : -EIO;
    program.len = (unsigned short)((size_t)size / sizeof instructions[0]);
    return 0;
}

bool syscalls_compile(const syscall_rule *further, size_t count)
{
    /* EPERM becomes a Python exception with a line number, which a model can repair from. A call
     * through another architecture's table kills the process. */
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (!filter)
        return false;
    int error = add_rules(filter, further, count);
    if (!error)
        error = export_program(filter);
    seccomp_release(filter);
    errno = -error;
    return !error;
}

bool syscalls_confine(void)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program, 0, 0) == 0;
}
