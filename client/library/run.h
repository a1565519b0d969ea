/* What client.c needs of a run beyond the public header. */
#pragma once
#include "client/library/askq.h"
#include "proto/message.h"

/* Takes *reply. */
askq_run *run_from_reply(message **reply);
