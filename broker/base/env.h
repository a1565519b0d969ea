/* All that the parts of a broker share: the settings, the time, chance, and the way out. */
#pragma once
#include "broker/base/audit_entry.h"
#include "broker/base/config.h"
#include "broker/base/metrics.h"
#include "broker/base/peer.h"
#include "common/digest.h"
#include "common/log.h"
#include "proto/message.h"

typedef struct {
    /* False when the peer's connection is known to be gone. */
    bool (*send)(void *context, const peer *to, const message *outgoing);
    void (*log)(void *context, log_level level, const char *run, const char *text);
    void (*audit)(void *context, const audit_entry *entry);
    void *context;
    /* Adds to what the next broker gets as config.revocations. It may be NULL. */
    void (*revoked)(const char *key_hash, const char *label);
    bool (*search_audit)(void *context, const audit_filter *wanted, audit_page *out, failure *why);
} broker_outlet;

typedef struct {
    broker_config config;
    broker_outlet outlet;
    int64_t now; /* microseconds since the Unix epoch; it never decreases */
    metrics *metrics;
    char *seed;
    uint64_t draws;
} broker_env;

/* 64 hex digits that nobody without the seed can foresee. */
digest env_draw(broker_env *self);
__attribute__((format(printf, 4, 5))) void env_log(const broker_env *self, log_level level,
                                                   const char *run_id, const char *format, ...);
/* Gives the entry the present time. */
void env_audit(const broker_env *self, audit_entry entry);
/* No rate holds back what is refused, so its line gets only the start of a text. The caller frees
 * it. NULL for NULL. */
char *audit_refused_text(const char *text);
/* Sends at once, whatever is still unstored. */
bool env_send(const broker_env *self, const peer *to, const message *outgoing);
