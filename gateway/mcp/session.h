/* A client's messages on one channel, whichever transport carries it: single ones and batches, and
 * the calls that are still open. */
#pragma once
#include "gateway/calls.h"

typedef struct mcp_session mcp_session;

/* Gets a borrowed message for the client: an answer, or else a notification. It must not destroy
 * the session. */
typedef void mcp_sender(void *context, const json_t *outgoing, bool is_answer);

/* `key` is as for calls_start. */
mcp_session *mcp_session_new(calls *broker, const char *key, mcp_sender *send, void *context);
/* The runs of open calls go on. */
void mcp_session_destroy(mcp_session **self);

/* Whether it has been or will be answered, which a notification is not. */
bool mcp_session_take(mcp_session *self, json_t *incoming);
size_t mcp_session_open_calls(const mcp_session *self);
void mcp_session_cancel_all(mcp_session *self);
