/* Tells whether a file has changed, whatever program changed it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* All zero for a file that is missing. */
typedef struct {
    uint64_t device;
    uint64_t inode;
    int64_t size;
    int64_t changed_ns; /* unlike the time of writing, no program can set this back */
} file_stamp;

file_stamp file_stamp_of(const char *path);
bool file_stamp_same_file(file_stamp one, file_stamp other);
bool file_stamp_equal(file_stamp one, file_stamp other);
/* Whether the last change is so recent that, with a coarse clock, the next might get the same
 * stamp. */
bool file_stamp_is_fresh(file_stamp self);
