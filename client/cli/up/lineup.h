/* The processes that make up a local system, chosen from the settings. */
#pragma once
#include "client/cli/up/process.h"

typedef struct {
    process *members;
    size_t count;
    int model_port; /* of llama-server; 0 without one */
    bool ready;     /* it has started once */
    int64_t trim_logs_ms;
} lineup;

/* Whether the settings name a provider, in which case no local model is served. */
bool lineup_has_provider(void);
bool lineup_from_settings(lineup *out, failure *why);
/* Has a restarted gateway come back on the port that it got, so that printed links stay good. */
void lineup_keep_gateway_port(const lineup *self);
void lineup_release(lineup *self);
/* Borrowed; NULL when there is none. */
process *lineup_find(const lineup *self, const char *name);
