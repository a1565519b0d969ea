/* A message: a head and binary parts. docs/protocol.md has the types and their fields. */
#pragma once
#include "common/bytes.h"
#include "common/failure.h"

enum {
    PROTOCOL_VERSION = 1,
    HEAD_MAX_BYTES = 4 << 20,
    CHUNK_MAX_BYTES = 256 << 10,
    CLIENT_BODY_MAX_BYTES = 32 << 20,
    WORKER_BODY_MAX_BYTES = 512 << 20,
    PARTS_MAX = 1024,
};

typedef struct {
    json_t *head;
    bytes **parts;
    size_t part_count;
} message;

message *message_new(const char *type);
/* Takes `fields`, which may be NULL, as the head. */
message *message_with(const char *type, json_t *fields);
void message_destroy(message **self);

const char *message_type(const message *self);
bool message_is(const message *self, const char *type);
/* Shares `part`. */
void message_add_part(message *self, bytes *part);
/* Borrowed; NULL past the last part. */
bytes *message_part(const message *self, size_t index);
size_t message_body_size(const message *self);

#define AUTO_MESSAGE __attribute__((cleanup(message_destroy)))
