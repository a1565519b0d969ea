#include "broker/accounts/standing.h"
#include "broker/accounts/state.h"

static const person *person_named(const accounts *self, const char *tenant_name, const char *user)
{
    return record_find(self->people, short_join(tenant_name, ':', user).text);
}

bool standing_check(const accounts *self, const identity *earlier, failure *why)
{
    if (earlier->is_signed_in) {
        const person *known = person_named(self, earlier->tenant, earlier->user);
        return (known && !known->is_withdrawn) ||
               fail(why, KIND_UNAUTHORIZED, "%s may no longer sign in", earlier->user);
    }
    /* Version 0.1.0 did not record a run's key. */
    return earlier->owner || !earlier->key_hash.hex[0] ||
           record_find(self->keys, earlier->key_hash.hex) ||
           fail(why, KIND_UNAUTHORIZED, "the API key with which %s asked has been revoked",
                earlier->user);
}

bool standing_knows_person(const accounts *self, const char *tenant_name, const char *user)
{
    return person_named(self, tenant_name, user) != NULL;
}

void standing_watch(accounts *self, standing_watcher *watcher, void *context)
{
    self->watcher = watcher;
    self->watcher_context = context;
}

void standing_announce_loss(const accounts *self)
{
    if (self->watcher)
        self->watcher(self->watcher_context);
}
