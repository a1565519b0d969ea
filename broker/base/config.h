/* The settings that the broker's logic depends on, read once. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define MS INT64_C(1000)
#define SECOND INT64_C(1000000)

/* Times are in microseconds. */
typedef struct {
    const char *owner_key;   /* may be NULL */
    const char *gateway_key; /* may be NULL */

    int64_t row_cap, max_row_cap, input_row_cap;
    int64_t timeout, max_timeout, deadline;
    int64_t repairs, max_repairs;
    int64_t candidates, max_candidates;
    int64_t max_sql_blocks, max_python_blocks, max_run_tokens;
    bool repair_empty, critique, mend, doubts;
    double low_confidence;

    int64_t requests_per_minute, max_queued;
    int64_t source_patience;
    int64_t lease, retention, catalog_refresh, link_lifetime;
    int64_t cache_bytes, held_bytes;

    const char *webhook_hosts; /* these two may be NULL */
    const char *mail_domains;
    int64_t delivery_attempts;
    bool takes_sign_ins;
    int64_t absence; /* after which a person's schedules stop */
    const char *currency;

    /* These two are for whoever starts the broker to fill in. */
    bool has_result_store;
    const char *revocations; /* lines that begin with a revoked key's hash, or NULL */
} broker_config;

broker_config config_from_settings(void);
