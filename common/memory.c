#include "common/memory.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* ASan pads every allocation, and holds on to what is freed. */
#ifdef __SANITIZE_ADDRESS__
enum { SANITIZER_BYTES = 1 << 30 };
#else
enum { SANITIZER_BYTES = 0 };
#endif

void *memory_require(void *memory)
{
    if (!memory) {
        fputs("askq: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    /* glibc's calloc passes over the thread's cache of small blocks. */
    enum { SMALL_MAX_BYTES = 1024 };
    if (count == 1 && size <= SMALL_MAX_BYTES)
        return memset(memory_resize(NULL, 1, size), 0, size);
    return memory_require(calloc(count ? count : 1, size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return memory_require(reallocarray(memory, count ? count : 1, size));
}

/* What counts against RLIMIT_DATA, which under ASan includes terabytes of shadow memory. */
static rlim_t data_bytes(void)
{
    static const char label[] = "VmData:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return 0;
    rlim_t kib = 0;
    for (char line[256]; kib == 0 && fgets(line, sizeof line, status);)
        if (strncmp(line, label, strlen(label)) == 0)
            kib = strtoull(line + strlen(label), NULL, 10);
    fclose(status);
    return kib << 10;
}

void memory_limit_growth(size_t bytes)
{
    rlim_t most = data_bytes() + bytes + SANITIZER_BYTES;
    setrlimit(RLIMIT_DATA, &(struct rlimit){most, most});
}

void memory_release(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

void memory_close_fd(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
