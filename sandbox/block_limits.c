#include "sandbox/block_limits.h"
#include "common/settings.h"
#include "proto/message.h"
#include "sandbox/test_hooks.h"

enum {
    /* Printed text travels in a head, and may triple in size when it is mended. */
    PRINT_MAX_KIB = HEAD_MAX_BYTES / 4 / 1024,
    UNLIMITED = 1 << 30,
};

static size_t at_most(const char *name, size_t ceiling)
{
    size_t value = (size_t)setting_integer(name);
    return value < ceiling ? value : ceiling;
}

block_limits block_limits_from_settings(void)
{
    block_limits limits = {
        .memory_bytes = at_most("sandbox_memory_mb", UNLIMITED) * MIB,
        .cpu_seconds = (int64_t)at_most("sandbox_cpu", UNLIMITED),
        .print_bytes = at_most("sandbox_print_kb", PRINT_MAX_KIB) * KIB,
        .output_bytes = at_most("sandbox_output_mb", WORKER_BODY_MAX_BYTES / MIB) * MIB,
        .folder_bytes = at_most("sandbox_folder_mb", UNLIMITED) * MIB,
        .file_count = at_most("sandbox_files", UNLIMITED),
        .artifact_count = at_most("sandbox_artifacts", PARTS_MAX / 2),
        .artifact_bytes = at_most("sandbox_artifact_mb", WORKER_BODY_MAX_BYTES / MIB) * MIB,
    };
    if (jail_is_off()) {
        limits.print_bytes = PRINT_MAX_KIB * KIB;
        limits.output_bytes = limits.folder_bytes = limits.artifact_bytes = UNLIMITED;
        limits.file_count = limits.artifact_count = UNLIMITED;
    }
    return limits;
}
