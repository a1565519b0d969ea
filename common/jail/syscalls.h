/* Which system calls a jail may make: a seccomp allow-list. Every jail may compute, and use the
 * files that Landlock leaves it; none has sockets, signals or children. Failures leave
 * errno set. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Allows a call when `argument & mask` is `value`, which with no mask is always. With a
 * value and no mask, the call fails instead, with that value as its errno. */
typedef struct {
    const char *name;
    unsigned argument;
    uint64_t mask;
    uint64_t value;
} syscall_rule;

#define ALL_BITS UINT32_MAX

/* Builds the filter once, with `count` further rules, so that each child only has to load it. */
bool syscalls_compile(const syscall_rule *further, size_t count);
bool syscalls_confine(void);
