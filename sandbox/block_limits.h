/* What one Python block may use, from the settings. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef struct {
    size_t memory_bytes;
    int64_t cpu_seconds;
    size_t print_bytes;
    size_t output_bytes;
    size_t folder_bytes;
    size_t file_count;
    size_t artifact_count;
    size_t artifact_bytes;
} block_limits;

block_limits block_limits_from_settings(void);
