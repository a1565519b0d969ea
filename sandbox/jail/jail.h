/* The jail: what a process does to itself, for good, before it reads a block. The fork server
 * loads this module with ctypes, and askq_runner/jail.py mirrors these declarations. */
#pragma once
#include <stdint.h>

typedef struct {
    const char *const *readable; /* files and folders, ending in NULL; missing ones are skipped */
    uint64_t memory_bytes;
    uint64_t cpu_seconds;
    uint64_t file_bytes;
    uint32_t uid;    /* who root becomes */
    int32_t last_fd; /* every higher descriptor is closed */
} jail_terms;

#define JAIL_API __attribute__((visibility("default")))

/* Both return NULL, or else a static text that says what failed. */

/* Once, before forking. */
JAIL_API const char *jail_prepare(void);
/* In a new child with one thread, whose working folder becomes the only place to write. After a
 * failure the child must exit. */
JAIL_API const char *jail_enter(const jail_terms *terms);
