/* Shared by the files of this folder. */
#pragma once
#include "broker/accounts/standing.h"
#include "common/clock.h"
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
    bool is_sign_in;
} api_key;

/* Stored under TENANT:USER, as the provider last described them. */
typedef struct {
    char *issuer;
    char *subject;
    bool admin;
    json_t *groups;
    json_t *attributes;
    int64_t last_sign_in;
    bool is_withdrawn;  /* a later sign-in did not lead here */
    text_list sign_ins; /* the hashes of their keys, oldest first */
} person;

/* Stored under a digest of the provider's account: the one person that it leads to now. */
typedef struct {
    char *person_name;
} place;

typedef struct {
    document stored;
    text_list stale; /* removed databases whose rows it may still hold */
} report;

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
    record_set *people;
    record_set *places;
    record_set *prices;
    record_set *caps;
    record_set *spendings;
    iso_time oldest_month;    /* of those that are kept */
    record_set *reports;      /* one for each tenant */
    call_list report_readers; /* that wait for a purge */
    standing_watcher *watcher;
    void *watcher_context;
};

/* Ends in NULL. */
extern const char *const limit_names[];
extern const shape limits_shape;
extern const shape api_key_shape;

/* The tenant's own limit, or else its tier's; -1 when neither sets one. */
int64_t tenant_limit(const accounts *self, const char *name, limit which);

/* spending.c: in UTC. */
int64_t month_end(int64_t now);

/* rate.c. A limit of 0 is none. */
int64_t rate_limit(const accounts *self, const identity *who);
int64_t rate_used(const accounts *self, const identity *who);

/* keys.c: those of one tenant, or of all for NULL, without the sign-ins. */
record_list keys_of(const accounts *self, const char *tenant_name);

void view_add_membership(json_t *view, json_t *groups, json_t *attributes);
void key_forget(accounts *self, api_key *gone);
/* Removes it for good: a restored backup does not bring it back. */
void key_revoke(accounts *self, api_key *revoked);

/* people.c */
void people_remove(accounts *self, const char *tenant_name);

/* reports.c */
short_text report_key(const char *tenant_name);
void report_remove(accounts *self, const char *tenant_name);
