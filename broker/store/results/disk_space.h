/* How much of a disk askq may still use. */
#pragma once
#include <stdint.h>

typedef struct {
    int64_t total, free;
    int64_t reserve; /* to be left free: ASKQ_DISK_RESERVE_MB, or a tenth of a small disk */
} disk_space;

/* All 0 when the disk does not say. */
disk_space disk_space_at(const char *path);
