/* The folders in which blocks write. Their contents are hostile: nothing here follows a link. */
#pragma once
#include "common/failure.h"
#include "sandbox/block_limits.h"
#include <sys/stat.h>

typedef struct scratch scratch;

/* Makes this worker's own folder in `parent`, and removes those that killed workers left there. */
scratch *scratch_new(const char *parent, failure *why);
/* Removes the folder and all in it. */
void scratch_destroy(scratch **self);
const char *scratch_path(const scratch *self);

/* Makes the folder of one jail. Returns a descriptor of it, which the caller closes, or -1. */
int scratch_add(const scratch *self, const char *name, failure *why);
void scratch_remove(const scratch *self, const char *name);

typedef struct {
    int folder_fd;
    const char *name;
    const char *path; /* from the jail's folder */
    struct stat status;
} scratch_entry;

typedef bool scratch_visitor(const scratch_entry *entry, void *context, failure *why);

/* Visits all that is below a jail's folder, until the visitor fails. */
bool scratch_walk(const scratch *self, const char *name, scratch_visitor *visit, void *context,
                  failure *why);
/* Fails when a jail's folder holds too many bytes or files. */
bool scratch_check(const scratch *self, const char *name, const block_limits *limits, failure *why);
