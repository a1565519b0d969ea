/* Limits on keys, users and tenants. The owner has none, and what the owner uses is counted apart.
 */
#pragma once
#include "broker/core/request.h"

/* quota.c */

/* The names that `limits` may hold; the list ends in NULL. */
extern const char *const limit_names[];

/* The tenant's own limit, or else its plan's; -1 when neither sets one. */
int64_t tenant_limit(broker *self, const char *tenant, const char *name);
/* For questions, tokens and descriptions. INT64_MAX when there is no limit. */
int64_t quota_left(broker *self, const char *tenant, bool owner, const char *name);
bool quota_allows(broker *self, const char *tenant, bool owner, const char *name, int64_t amount,
                  failure *why);
/* A negative amount gives back what was reserved. */
void usage_add(broker *self, const char *tenant, bool owner, const char *name, int64_t amount);

/* Charges one request and one question, or neither. */
bool budget_admit_run(broker *self, const request *asked, failure *why);
bool budget_allows_connection(broker *self, const request *asked, failure *why);

/* rate.c */

/* Takes a token from the buckets of the key and of its user, or from neither. */
bool rate_take(broker *self, const request *asked, failure *why);
/* 0 for no limit. */
int64_t rate_limit(broker *self, const request *asked);
int64_t rate_used(broker *self, const request *asked);

/* permits.c */

/* Answers the permits whose turn has come. */
void permits_on_tick(broker *self);
/* Replaces the lease's reservation with what the task really spent. */
void permits_settle(broker *self, lease *held, const json_t *usage);

/* keys.c */

/* A new object of the key records of one tenant, or of all for NULL. */
json_t *tenant_keys(broker *self, const char *tenant);

/* tenants.c */

size_t tenant_count(broker *self);
/* The same without those that only hold a benchmark's databases. */
size_t team_count(broker *self);
