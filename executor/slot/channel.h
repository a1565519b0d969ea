/* Messages between the executor and a slot, over a stream each way. The two take turns, so at most
 * one message is ever on its way. */
#pragma once
#include "proto/message.h"

enum { CHANNEL_PARTS_MAX = 2 };

typedef enum { CHANNEL_MESSAGE, CHANNEL_WAITING, CHANNEL_CLOSED } channel_state;

/* Blocks until all is written. False when the other side is gone. */
bool channel_send(int fd, const message *outgoing);
/* Reads once into `partial`, which gathers a message over several calls.
 * The caller destroys *received. */
channel_state channel_receive(int fd, buffer *partial, message **received);
