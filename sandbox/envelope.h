/* A message on a jail's pipe: eight little-endian bytes with the size of the rest, eight with the
 * size of the head, the head, and the parts whose sizes its `parts` lists.
 * askq_runner/envelope.py is the other end. */
#pragma once
#include "proto/message.h"

/* All that goes before the parts. The caller releases it. */
bytes *envelope_start(const message *outgoing);

/* Whether `received` holds as many bytes as it announces. */
bool envelope_is_complete(const buffer *received);
/* Reads untrusted bytes, and shares them. NULL when they are no message. */
message *envelope_open(bytes *received);
