/* Turns what a provider says of someone into their place in askq, by the settings. */
#pragma once
#include "proto/shape.h"

/* A claim whose value, or one of whose values, fits a pattern. */
typedef struct {
    char *claim; /* NULL fits everyone */
    char *pattern;
    char *tenant; /* NULL in a rule for admins */
} claim_rule;

typedef LIST_OF(claim_rule) claim_rule_list;

typedef struct {
    claim_rule_list tenants;
    claim_rule_list admins;
    json_t *attributes; /* each one's claim */
} claim_rules;

/* Release *out whether it succeeds or not. */
bool claim_rules_load(claim_rules *out, failure *why);
void claim_rules_release(claim_rules *self);

/* Sets user, tenant, admin, groups and attributes in `person`. After a failure, with the kind
 * not_found when no rule fits, it has what was learnt so far. */
bool claim_rules_apply(const claim_rules *self, json_t *claims, json_t *person, failure *why);
