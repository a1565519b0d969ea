/* The tenants' databases, with their catalogs and notes. */
#pragma once
#include "broker/accounts/accounts.h"
#include "broker/queue/errands.h"

typedef struct sources sources;

/* It stays at one address until it is removed. Only this folder changes it. */
typedef struct source {
    char id[SOURCE_ID_SIZE + 1];
    char tenant[NAME_MAX_BYTES + 1];
    char name[NAME_MAX_BYTES + 1];
    int64_t revision;
    char *dialect;
    char *target;
    char *secret;
    source_options options;
    int64_t table_count;
    int64_t refreshed;
    document catalog;
    document schema; /* the catalog without the guard's part: all that clients and planners get */
    document names;  /* more of the stored values, for planners alone */
    document notes;
    json_t *warnings; /* about patterns that hid nothing when the schema was last read, or NULL */

    bool by_person; /* the rows of some table depend on who asks */
    bool is_paused;
    bool is_unread;  /* its options changed while it was away, so its catalog is empty for now */
    char *sealed_by; /* the id of the key that sealed `secret`, if the executor told it */

    int64_t refresh_began; /* the rest is not stored */
    int64_t refresh_gap;   /* grows while its schema keeps changing */
    bool outdated;         /* its schema has changed since then */
    int64_t catalog_as_of; /* when the reading of its catalog began */
    /* NULL, unless this is that source narrowed by grants: see grants.h. */
    const struct source *whole;
} source;

sources *sources_new(broker_env *env, storage *store, records *kept, accounts *owners,
                     dispatcher *workers, errands *runner);
void sources_destroy(sources **self);
/* Once the records are loaded. */
void sources_open(sources *self);

/* These are borrowed, or NULL. */
source *source_with_id(const sources *self, const char *id);
/* The whole source, if any of it is open to `who`. */
source *source_named(const sources *self, const identity *who, const char *name, failure *why);
/* The source that the call's `name` gives, if all of it is open to the caller. Otherwise the call
 * is refused: what someone under a grant may ask goes through source_seen. */
source *source_requested(const sources *self, call *asked);
record_list sources_of(const sources *self, const char *tenant_name);
size_t sources_count(const sources *self);
int64_t sources_count_of(const sources *self, const char *tenant_name);
/* Itself, unless it is narrowed. */
const source *source_whole(const source *self);

/* A task about this source, with all that the queue needs to know of it. */
task source_task(const source *subject, role which, const char *kind);
/* New values for a task's message. */
json_t *source_for_worker(const source *subject, role which);
json_t *source_siblings(const sources *self, const identity *who, const source *subject);
/* Tells a worker of that role who asks. */
void task_add_asker(json_t *head, const identity *who, role which);

/* Reads the schema again in the background. */
void source_refresh_soon(sources *self, source *outdated);
void source_refresh_if_stale(sources *self, source *used);
/* Starts the refreshes that had to wait, and tries the sources that are away. */
void sources_on_tick(sources *self);
/* With its documents. No run may still be using it. */
void source_remove(sources *self, source *removed);

/* Each ends its call, now or later. */
typedef void sources_handler(sources *self, call *asked);
sources_handler on_source_list, on_source_add, on_source_set, on_source_refresh;
sources_handler on_source_pause, on_source_resume;
sources_handler on_source_show, on_notes_get, on_notes_put, on_document;
sources_handler on_context, on_notes_check, on_describe, on_probe;
