/* On whose behalf something is done. */
#pragma once
#include "broker/base/names.h"
#include "common/digest.h"
#include "proto/shape.h"

enum { GROUP_MAX_BYTES = 128 };

/* It holds a reference to each of its JSON values, which nobody changes. */
typedef struct {
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1];
    bool admin;
    bool owner;         /* the owner's rights need `admin` too */
    bool spans_tenants; /* the owner, naming no tenant */
    digest key_hash;
    json_t *groups;     /* an array of names, or NULL */
    json_t *attributes; /* an object of texts, or NULL */
    bool is_narrowed;   /* it acts with these groups alone, and not with all its rights */
    bool is_signed_in;  /* through a provider, and not with a key */
} identity;

/* For storing one. Its rights may be out of date when it is read: see accounts_recall. */
extern const shape identity_shape;

void identity_copy(identity *out, const identity *from);
void identity_release(identity *self);
#define AUTO_IDENTITY __attribute__((cleanup(identity_release)))

bool identity_is_in(const identity *self, const char *group);
/* Whether a database is told the same about both. */
bool identity_is_same_person(const identity *self, const identity *other);
/* Takes away all rights but those of these groups. An admin may name any groups and attributes,
 * and anyone else some of their own groups. Either value may be NULL. */
bool identity_narrow(identity *self, json_t *groups, json_t *attributes, failure *why);
/* New: what workers are told of it. */
json_t *identity_for_worker(const identity *self);

bool group_check(const char *name, failure *why);
/* Whether someone may be given these. Either may be NULL. */
bool membership_check(const json_t *groups, const json_t *attributes, failure *why);
