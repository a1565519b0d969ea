/* Tenants, keys, and the limits on them. The owner has no limit, and what the owner uses is counted
 * apart. */
#pragma once
#include "broker/calls/call.h"
#include "broker/store/records.h"

typedef struct accounts accounts;

typedef enum {
    LIMIT_QUESTIONS,
    LIMIT_TOKENS,
    LIMIT_CONNECTIONS,
    LIMIT_DESCRIPTIONS,
    LIMIT_REQUESTS_PER_MINUTE,
    LIMIT_RESULT_BYTES,
    LIMIT_COUNT,
} limit;

/* -1 where none is set. */
typedef struct {
    int64_t of[LIMIT_COUNT];
} limits;

typedef struct {
    char *tier; /* "plan" on the wire: the named limits that it starts from, or NULL */
    limits limits;
    text_list folders;
    char *created_at;
    bool benchmark;
} tenant;

accounts *accounts_new(broker_env *env, storage *store, records *kept);
void accounts_destroy(accounts **self);
/* Once the records are loaded. */
void accounts_open(accounts *self);
/* Then too: removes the keys that config.revocations lists. */
void keys_drop_revived(accounts *self);
/* And then too. */
void reports_resume_purges(accounts *self);
/* Takes the database's rows out of the tenant's stored evaluation. */
void report_forget_database(accounts *self, const char *tenant_name, const char *name);

/* Who holds this key. `named_tenant` is the one that the owner acts in, or NULL. The caller
 * releases *who. */
bool accounts_identify(const accounts *self, const char *key, const char *named_tenant,
                       identity *who, failure *why);
/* The present rights of someone who was identified earlier. It fails once they have none. */
bool accounts_recall(const accounts *self, const identity *stored, identity *who, failure *why);
bool accounts_is_gateway(const accounts *self, const char *key);
/* False once the key has been revoked or has expired. */
bool accounts_key_stands(const accounts *self, const identity *who);

/* Borrowed, or NULL. */
const tenant *tenant_find(const accounts *self, const char *name);
size_t tenant_count(const accounts *self);
/* record_name gives their names. */
record_list tenants_all(const accounts *self);
/* Whether the call names a tenant that may go. */
bool tenant_check_removal(const accounts *self, const call *asked, failure *why);
/* With its keys, people, counters and report. Its sources must have gone. */
void tenant_remove(accounts *self, const char *name);

/* Whose monthly counters something is charged to. */
typedef struct {
    const char *tenant;
    bool owner;
} payer;

payer payer_of(const identity *who);
/* For questions, tokens and descriptions. INT64_MAX when there is no limit. */
int64_t quota_left(const accounts *self, payer paying, limit which);
bool quota_allows(const accounts *self, payer paying, limit which, int64_t amount, failure *why);
/* A negative amount gives back what was reserved. */
void quota_charge(accounts *self, payer paying, limit which, int64_t amount);
/* Whether results of this size may be stored beside those that are. */
bool quota_allows_bytes(const accounts *self, payer paying, int64_t size, failure *why);
/* Counts results that are stored, or with a negative size erased. */
void quota_keep_bytes(accounts *self, payer paying, int64_t size);
/* Charges one request and one question, or neither. */
bool quota_admit_run(accounts *self, const identity *who, bool needs_model, failure *why);
/* `connections` is how many sources the tenant has. */
bool quota_allows_connection(const accounts *self, const identity *who, int64_t connections,
                             failure *why);
/* A new reply's fields for `usage`. */
json_t *quota_view(const accounts *self, const identity *who, int64_t connections);
/* Takes a token from the buckets of the key and of its user, or from neither. */
bool rate_take(accounts *self, const identity *who, failure *why);

/* Each ends its call, now or later. */
typedef void accounts_handler(accounts *self, call *asked);
accounts_handler on_whoami, on_key_create, on_key_list, on_key_revoke;
accounts_handler on_tenant_create, on_tenant_set, on_tenant_list, on_quota_set, on_quota_list;
accounts_handler on_report_put, on_report_get;
accounts_handler on_sign_in, on_sign_out, on_person_list, on_person_remove;
