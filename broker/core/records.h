/* The small records that are all kept in memory, by name:
 *   tenant:NAME           plan, limits, folders
 *   plan:NAME             limits
 *   key:SHA256            name, tenant, user, admin
 *   source:TENANT:NAME    see sources.c
 *   usage:TENANT:WHO      this month's counters, of the tenant's keys or of the owner
 *   rate:TENANT:KIND:WHO  a token bucket
 *   sweep:TENANT          removed sources may have left data behind
 *   report:TENANT, cache, signing */
#pragma once
#include "broker/core/storage.h"

enum { SOURCE_ID_SIZE = 16 };

/* Borrowed, or NULL. */
__attribute__((format(printf, 2, 3))) json_t *record_find(broker *self, const char *format, ...);
/* Finds or makes the record, and will store whatever the caller now changes in it. */
__attribute__((format(printf, 2, 3))) json_t *record_change(broker *self, const char *format, ...);
__attribute__((format(printf, 2, 3))) void record_remove(broker *self, const char *format, ...);
/* A new object of the records whose names begin so, by name. */
__attribute__((format(printf, 2, 3))) json_t *records_under(broker *self, const char *format, ...);

typedef json_t *record_viewer(const json_t *record, const request *asked);
/* A new array of what `view` makes of each record, in the order of their names. */
json_t *records_view(json_t *records, const request *asked, record_viewer *view);

void records_load(broker *self, findings names_and_values);
void records_write_changed(broker *self);

/* Whether a user may give this name to a `what`. Such a name holds no separator of a key. */
bool name_check(const char *name, const char *what, failure *why);
