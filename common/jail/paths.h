/* Which files a jail may open: Landlock. A rule is for the file or folder itself, and does not pass
 * to another that takes its name. Failures leave errno set. */
#pragma once
#include <stdbool.h>

typedef enum { PATHS_READ, PATHS_WRITE, PATHS_RUN } paths_access;

/* The kernel's Landlock ABI, or -1. */
int paths_landlock_version(void);
/* A set of rules that allows nothing yet, as a descriptor that the caller closes; or -1. */
int paths_new_rules(void);
/* Allows an open file, or all that is below an open folder. Writing includes reading, and so
 * does running the programs in a folder. */
bool paths_allow(int rules, int fd, paths_access access);
/* Holds this thread, which must have no_new_privs, to the rules for good. */
bool paths_confine(int rules);
