#include "common/jail/paths.h"
#include <linux/landlock.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Debian 12's headers stop at ABI 2, so what came later is spelt out here. */
enum {
    ACCESS_OF_ABI_1 = (1 << 13) - 1,
    ACCESS_REFER = 1 << 13,
    ACCESS_TRUNCATE = 1 << 14,
    ACCESS_IOCTL_DEVICE = 1 << 15,
    TCP_BIND_AND_CONNECT = 3,
    SCOPE_SOCKETS_AND_SIGNALS = 3,
};

typedef struct {
    uint64_t files;
    uint64_t network;
    uint64_t scopes;
} handled_access;

enum {
    READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    /* Regular files and folders only: no links, pipes, sockets or devices. */
    WRITE = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_MAKE_REG |
            LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
            LANDLOCK_ACCESS_FS_REMOVE_DIR | ACCESS_REFER | ACCESS_TRUNCATE,
    FOR_ONE_FILE = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE,
};

int paths_landlock_version(void)
{
    return (int)syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

/* Everything that this kernel can deny. The seccomp filter covers what an older one cannot. */
static handled_access all_access(int version)
{
    return (handled_access){
        .files = ACCESS_OF_ABI_1 | (version >= 2 ? ACCESS_REFER : 0) |
                 (version >= 3 ? ACCESS_TRUNCATE : 0) | (version >= 5 ? ACCESS_IOCTL_DEVICE : 0),
        .network = version >= 4 ? TCP_BIND_AND_CONNECT : 0,
        .scopes = version >= 6 ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
}

int paths_new_rules(void)
{
    handled_access handled = all_access(paths_landlock_version());
    return (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
}

bool paths_allow(int rules, int fd, paths_access access)
{
    uint64_t rights =
        access == PATHS_WRITE ? (READ | WRITE) & all_access(paths_landlock_version()).files : READ;
    rights |= access == PATHS_RUN ? LANDLOCK_ACCESS_FS_EXECUTE : 0;
    struct stat status;
    bool is_folder = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);
    struct landlock_path_beneath_attr rule = {
        .allowed_access = is_folder ? rights : rights & FOR_ONE_FILE,
        .parent_fd = fd,
    };
    return syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool paths_confine(int rules)
{
    return syscall(SYS_landlock_restrict_self, rules, 0) == 0;
}
