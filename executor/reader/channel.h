/* Structs between the executor and a reader, over a stream each way. The two take turns, except
 * that row groups may come before a report. Only such a large struct may have another behind it. */
#pragma once
#include "proto/shape.h"

enum { CHANNEL_PARTS_MAX = 3 };

/* Bulk data that follows a struct. Those that are not used are NULL, and come last. */
typedef struct {
    bytes *items[CHANNEL_PARTS_MAX];
} channel_parts;

void channel_parts_release(channel_parts *self);
#define AUTO_PARTS __attribute__((cleanup(channel_parts_release)))

typedef enum { CHANNEL_RECEIVED, CHANNEL_WAITING, CHANNEL_CLOSED } channel_state;

/* Blocks until all is written. False when the other side is gone. */
bool channel_send(int fd, const shape *of, const void *value, const channel_parts *parts);
/* Reads once into `partial`, which gathers the bytes over several calls. It trusts none of them:
 * what is malformed closes the channel. The caller releases *value and *parts. */
channel_state channel_receive(int fd, buffer *partial, const shape *of, void *value,
                              channel_parts *parts);
