/* Shared by the files of this folder. */
#pragma once
#include "broker/accounts/accounts.h"
#include "common/text.h"

typedef struct {
    limits limits;
} tier;

/* Stored under the key's SHA-256. */
typedef struct {
    char *name;
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1];
    bool admin;
    json_t *groups; /* these two as in an identity */
    json_t *attributes;
    char *created_at;
    int64_t expires;   /* 0 for never */
    int64_t last_used; /* to the minute; 0 for never */
} api_key;

/* This month's counters. */
typedef struct {
    int64_t used[LIMIT_COUNT];
    int64_t resets;
} usage;

/* The results that are stored now. */
typedef struct {
    int64_t bytes;
} holding;

/* A token bucket is one number: the time at which it will be full again. */
typedef struct {
    int64_t full_at;
} bucket;

struct accounts {
    broker_env *env;
    storage *store;
    digest owner_key_hash;
    digest gateway_key_hash;
    record_set *tenants;
    record_set *tiers;
    record_set *keys;
    record_set *usages;
    record_set *holdings;
    record_set *buckets;
    record_set *reports; /* a document for each tenant */
};

/* Ends in NULL. */
extern const char *const limit_names[];
extern const shape limits_shape;
extern const shape api_key_shape;

/* The tenant's own limit, or else its tier's; -1 when neither sets one. */
int64_t tenant_limit(const accounts *self, const char *name, limit which);

/* rate.c. A limit of 0 is none. */
int64_t rate_limit(const accounts *self, const identity *who);
int64_t rate_used(const accounts *self, const identity *who);

/* keys.c: those of one tenant, or of all for NULL. */
record_list keys_of(const accounts *self, const char *tenant_name);

/* Removes it for good: a restored backup does not bring it back. */
void key_revoke(accounts *self, api_key *revoked);

/* reports.c */
void report_remove(accounts *self, const char *tenant_name);
