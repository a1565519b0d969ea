/* Saved questions: plans kept under a name, which run with no model. */
#pragma once
#include "broker/calendar/zone.h"
#include "broker/runs/runs.h"
#include "broker/saved/declared.h"

typedef struct shelf shelf;

enum { QUESTION_ID_SIZE = 16 };

/* Stored under TENANT:USER:NAME. Only this folder changes it. */
typedef struct saved_question {
    char *name;
    char *description;
    char *db;
    char *sql; /* one of these two */
    json_t *plan;
    declared_params params;
    bool shared;
    int64_t row_cap; /* these two as in a request */
    double timeout;

    char id[QUESTION_ID_SIZE + 1]; /* tells it from an earlier one of its name */
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1];
    int64_t created;
    int64_t member_edits; /* how often someone who is no admin has replaced it */
    digest checked;       /* of the schemas that `broken` is about */
    failure *broken;      /* what they have against it, or NULL */

    TAILQ_ENTRY(saved_question) entry; /* not stored */
} saved_question;

shelf *shelf_new(runs_ground ground, runs *all_runs, zones *known_zones);
/* After the runs and errands, and before the records. */
void shelf_destroy(shelf **self);
/* Once the records are loaded. */
void shelf_open(shelf *self);
/* Checks a few of those whose schema has changed. */
void shelf_on_tick(shelf *self);
void shelf_remove_tenant(shelf *self, const char *tenant_name);

/* Their own of that name, or else the tenant's shared one, if they may use all of its sources.
 * Borrowed. */
saved_question *saved_find(const shelf *self, const identity *who, const char *name, failure *why);
/* The zone that its source has, or NULL. Borrowed. */
const char *saved_timezone(const shelf *self, const saved_question *question);
/* Makes a request, as JSON, one for this question: it gets its `db` and plan, and its `params` are
 * typed and completed. "Today" is that of `instant` in that zone. */
bool saved_fill_request(shelf *self, const saved_question *question, const char *zone_name,
                        int64_t instant, json_t *request, failure *why);

/* Each ends its call, now or later. */
typedef void shelf_handler(shelf *self, call *asked);
shelf_handler on_saved_add, on_saved_list, on_saved_show, on_saved_set, on_saved_remove;
