/* The jail of a reader that opens files, whose bytes may be crafted against the library that parses
 * them. Its driver lists what it needs; from then on the process can open nothing else. */
#pragma once
#include "common/failure.h"
#include "common/jail/paths.h"
#include <sys/types.h>

typedef enum {
    NEEDS_FILES,
    NEEDS_THREADS, /* too, and a scratch folder that it keeps in order */
    NEEDS_PROGRAM, /* to replace itself with one */
} jail_needs;

typedef struct {
    jail_needs needs;
    int rules;
    int error; /* the first errno met in making them */
} file_jail;

/* Once, before readers are forked. */
void file_jail_prepare(void);

file_jail file_jail_begin(void);
/* These pass over a path that is missing, is of another type or leads through a symbolic link, so
 * that opening it fails later. A folder that may be written serves as scratch space. */
void file_jail_allow_file(file_jail *self, const char *path, paths_access access);
void file_jail_allow_folder(file_jail *self, const char *path, paths_access access);

typedef enum {
    JAIL_ENTERED,
    JAIL_UNAVAILABLE, /* on this kernel: what it does offer applies, and the work may go on */
    JAIL_FAILED,
} jail_outcome;

/* Confines this process, which has one thread, for good. `why` explains the other two outcomes. */
jail_outcome file_jail_enter(file_jail *self, failure *why);

/* Whether a file will not open although its permissions let this process read it. If it does open,
 * asking drops the process's locks on it. */
bool file_jail_keeps_from(const char *path);

/* As open, for an absolute path, but it follows no symbolic link in any part of it. */
int open_without_links(const char *path, int flags, mode_t mode);
