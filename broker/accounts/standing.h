/* Who has been shut out since they were identified: a key by being revoked, and a person by being
 * removed, or refused at a later sign-in. Signing out and expiry shut nobody out. */
#pragma once
#include "broker/accounts/accounts.h"

/* False after saying which of these has happened. */
bool standing_check(const accounts *self, const identity *earlier, failure *why);
bool standing_knows_person(const accounts *self, const char *tenant_name, const char *user);

/* Hears that someone has been shut out. What it changes is stored together with that. */
typedef void standing_watcher(void *context);
void standing_watch(accounts *self, standing_watcher *watcher, void *context);
/* For the files of this folder. */
void standing_announce_loss(const accounts *self);
