/* Which system calls a jail may make: a seccomp allow-list. Failures leave errno set. */
#pragma once
#include <stdbool.h>

/* Builds the filter once, so that each child only has to load it. */
bool syscalls_compile(void);
bool syscalls_confine(void);
