/* The small records, which are all kept in memory. Each kind belongs to one part of the broker, and
 * is stored under its prefix and then a name:
 *   tenant:NAME, plan:NAME, key:SHA256, usage:TENANT:WHO, rate:TENANT:KIND:WHO, report:TENANT,
 *   holding:TENANT:WHO, person:TENANT:USER, place:SHA256, price:MODEL, cap:TENANT:USER,
 *   spent:TENANT:MONTH:USER
 *   source:TENANT:NAME, grants:SOURCE, narrowed:SOURCE:GRANTS, cache
 *   review:TENANT:ID, bookmark:RUN, share:ID, sweep:TENANT, signing, stamp, indexes */
#pragma once
#include "broker/store/storage.h"
#include "proto/shape.h"

typedef struct records records;
/* The records of one kind. Each is a struct of the set's shape, at an address that lasts. */
typedef struct record_set record_set;

records *records_new(const broker_env *env, storage *store);
void records_destroy(records **self);
/* Before loading. `prefix` is static, and the set belongs to `self`. */
record_set *records_open(records *self, const char *prefix, const shape *of);
/* False when a newer askq has written any of them. */
bool records_load(records *self, findings names_and_values, failure *why);
void records_write_changed(records *self);

/* Borrowed, or NULL. */
void *record_find(const record_set *set, const char *name);
/* Finds or makes the record, and will store whatever the caller now changes in it. */
void *record_change(record_set *set, const char *name);
/* The same for one in hand. */
void record_touch(void *record);
/* Both accept what is absent. */
void record_remove(void *record);
void records_remove_under(record_set *set, const char *beginning);
/* Without the set's prefix. */
const char *record_name(const void *record);
size_t records_count(const record_set *set);

typedef LIST_OF(void *) record_list;
/* Those whose names begin so, in the order of their names. */
record_list records_under(const record_set *set, const char *beginning);
void record_list_release(record_list *self);
#define AUTO_RECORDS __attribute__((cleanup(record_list_release)))
