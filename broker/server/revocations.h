/* The file `revoked` in the home: a line "HASH TENANT/NAME" for each API key that was revoked. It
 * lies outside Redis, so that an older copy of Redis's data brings no key back. */
#pragma once
#include "common/buffer.h"

void revocations_read(buffer *out);
void revocations_add(const char *key_hash, const char *label);
