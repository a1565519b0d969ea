/* Shared by the files of this folder. Each section's file uses only those above it. */
#pragma once
#include "broker/calendar/cron.h"
#include "broker/schedules/schedules.h"
#include "common/text.h"

enum { SCHEDULE_ID_SIZE = 12 };

typedef enum { SCHEDULE_ACTIVE, SCHEDULE_PAUSED, SCHEDULE_STOPPED } schedule_state;
typedef enum { WHEN_ALWAYS, WHEN_ROWS, WHEN_CHANGE } delivery_rule;

typedef TAILQ_HEAD(schedule_list, schedule) schedule_list;

/* Stored under TENANT:ID. */
typedef struct schedule {
    char *saved;
    char *cron;
    char *timezone;
    json_t *params; /* as given, so that "last month" moves on */
    text_list emails;
    text_list webhooks;
    delivery_rule when;

    char id[SCHEDULE_ID_SIZE + 1];
    identity maker;
    char question_id[QUESTION_ID_SIZE + 1];
    int64_t question_edits; /* its `member_edits`, as the maker has accepted them */
    int64_t created;
    schedule_state state;
    failure *reason; /* why it has stopped, or why its run is late; else NULL */
    int64_t due;     /* the first time that has had no run, while it is active */
    char last_run[RUN_ID_SIZE + 1];
    int64_t last_run_at;
    char last_state[16]; /* "" until that run has ended */
    digest last_outcome; /* of the rows or the error that it ended with */

    cron times; /* the rest is not stored */
    zone *where;
    int64_t wakes; /* when it is next looked at */
    bool is_firing;
    schedule_list *list;
    TAILQ_ENTRY(schedule) entry;
} schedule;

struct schedules {
    schedules_ground on;
    record_set *all;
    json_t *counts;         /* by tenant */
    schedule_list sleeping; /* an active one that is not firing is in one of these two */
    schedule_list awake;
    int64_t earliest_wake;
    TAILQ_HEAD(, firing) firings; /* that wait to be admitted */
    int64_t firing_count;
};

/* schedule.c */

/* What a user gives, and all that is stored. */
extern const shape schedule_given_shape, schedule_shape;

schedule *schedule_find(const schedules *self, const char *tenant_name, const char *id);
/* Reads its cron expression and its zone. */
bool schedule_parse(schedules *self, schedule *parsed, failure *why);
/* Takes what *made owns. */
schedule *schedule_put(schedules *self, schedule *made);
void schedule_remove(schedules *self, schedule *removed);
void schedule_move_to(schedule *moved, schedule_list *list);
void schedule_sleep(schedules *self, schedule *sleeper, int64_t until);
/* `reason` is copied, and may be NULL. An active one is next due after now. */
void schedule_set_state(schedules *self, schedule *changed, schedule_state state,
                        const failure *reason);
void schedule_set_reason(schedule *changed, const failure *reason);
/* Its question, if its maker may still run it. *present gets the maker's rights as they are now;
 * release it either way. */
const saved_question *schedule_standing(const schedules *self, const schedule *tested,
                                        identity *present, failure *why);
json_t *schedule_view(const schedule *shown);

/* firing.c */

/* Answers `asked` with the run, or refuses it. It leaves the due times as they are. */
void schedule_fire_now(schedules *self, schedule *fired, call *asked);
void firings_abandon(schedules *self);
