/* Rebuilds one peer's messages from its frames. It does no I/O, and trusts nothing. */
#pragma once
#include "proto/message.h"

/* Start from {0}. */
typedef struct {
    message *unfinished;
    buffer body;
    size_t body_size;
} assembler;

typedef struct {
    const void *head; /* empty for a further chunk */
    size_t head_size;
    const void *chunk;
    size_t chunk_size;
} frame_pair;

/* Sets *finished to a message that the caller destroys, or to NULL while more chunks are due.
 * False means that the frames were malformed, and were dropped with any unfinished message. */
bool assembler_feed(assembler *self, frame_pair frames, size_t body_max_bytes, message **finished,
                    failure *why);
void assembler_reset(assembler *self);
