/* Shared by the files of this folder. Each section's file uses only those above it. */
#pragma once
#include "broker/saved/saved.h"
#include "common/text.h"
#include <czmq.h>

enum { DESCRIPTION_MAX_BYTES = 1000 };

struct shelf {
    runs_ground on;
    runs *runs;
    zones *zones;
    record_set *questions;
    zhashx_t *shared;                   /* by TENANT:NAME */
    TAILQ_HEAD(, saved_question) round; /* all, in the order of their next look */
    TAILQ_HEAD(, addition) additions;   /* that wait for a run or a check */
    int rechecks;                       /* under way */
    int64_t rechecks_resume;
};

/* shelf.c */

/* What a user gives, and all that is stored. */
extern const shape question_given_shape, question_shape;

saved_question *question_owned(const shelf *self, const char *tenant_name, const char *user,
                               const char *name);
saved_question *question_shared(const shelf *self, const char *tenant_name, const char *name);
/* Takes what *made owns. It replaces its maker's question of that name, and keeps that one's id. */
saved_question *question_put(shelf *self, saved_question *made, const identity *maker);
void question_share(shelf *self, saved_question *question, bool shared);
void question_remove(shelf *self, saved_question *removed);
/* The tenant's source, whoever asks. */
source *question_source(const shelf *self, const saved_question *question, const char *db,
                        failure *why);
bool question_is_for(const shelf *self, const saved_question *question, const identity *who);
int64_t shelf_local_time(shelf *self, const char *zone_name, int64_t instant);
/* New; `whole` adds its query or plan. */
json_t *question_view(const saved_question *shown, const identity *who, bool whole);

/* checks.c */

/* `why` is NULL when every query passed. `is_verdict` is false when a source could not be asked. */
typedef void check_handler(void *state, const failure *why, bool is_verdict);

/* False when the call has been refused, or will be routed again once its caller's view of a source
 * has been read. */
bool question_sources_are_seen(shelf *self, const saved_question *question, call *asked);
/* Has executors check each query: as they would for the caller, right after the function above, or
 * with no call against the whole source. If the broker ends first, the handler is not called, and
 * `abandon` takes the state unless it is NULL. */
void question_check(shelf *self, const saved_question *question, call *asked,
                    check_handler *handler, void *state, void (*abandon)(void *state));
/* Of the schemas of its sources, as they are now. */
digest question_schemas(const shelf *self, const saved_question *question);

/* adding.c */

void additions_abandon(shelf *self);
