/* The process that forks readers. It is made before ZeroMQ's threads, so a reader needs no exec: it
 * starts in well under a millisecond and shares the pages that the dynamic linker wrote. */
#pragma once
#include "common/failure.h"
#include "executor/reader/reader.h"
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int fd;
} nursery;

typedef struct {
    pid_t pid; /* 0 for none */
    reader_ends ends;
} reader_process;

bool nursery_start(nursery *self, failure *why);
/* Waits for the nursery, which gives its readers a second to leave. */
void nursery_stop(nursery *self);

/* Fails when the machine has no process or descriptor to spare. Exits if the nursery is gone, since
 * only a restart can make another. */
bool nursery_spawn(nursery *self, reader_process *made, failure *why);
/* Closes the descriptors, on which an idle reader leaves by itself, and clears *self. */
void reader_process_release(reader_process *self);
