/* MessagePack to and from Jansson values. */
#pragma once
#include "common/bytes.h"
#include "common/failure.h"
#include <msgpack.h>

enum { PACK_DEPTH_MAX = 32 };

/* Whether arrays and objects nest at most `levels` deep in `value`, itself included. */
bool pack_depth_within(const json_t *value, int levels);

void pack_append(buffer *out, const json_t *value);
/* False, with only a part appended, when the value is nested deeper than that. */
bool pack_append_within(buffer *out, const json_t *value, int levels);
void pack_string(buffer *out, const char *text, size_t size);
/* The caller releases the result. */
bytes *pack_document(const json_t *value);
/* A new object, or NULL unless the bytes are exactly one map that JSON could hold. */
json_t *unpack_document(const void *data, size_t size, failure *why);

/* For formats with binary in them. */
msgpack_packer pack_into(buffer *out);
/* Unpacks exactly one value from untrusted bytes into *out, which the caller has initialised and
 * destroys. Strings point into `data`. */
bool unpack_checked(const void *data, size_t size, msgpack_unpacked *out, failure *why);
/* A new value, or NULL if JSON could not hold it. */
json_t *unpack_to_json(const msgpack_object *object);
