/* Schedules: saved questions that run by the calendar, under their makers' present rights.
 *
 * A schedule moves on to its next time in the batch that stores its run, so each due time makes one
 * run, whenever the broker ends. The times that pass while the broker is away, or while the last
 * run is still going, make one run between them. */
#pragma once
#include "broker/deliveries/deliveries.h"
#include "broker/saved/saved.h"

typedef struct schedules schedules;

/* What schedules are built on. Each outlives them. */
typedef struct {
    broker_env *env;
    records *kept;
    accounts *payers;
    sources *known;
    runs *runs;
    zones *zones;
    shelf *questions;
    deliveries *post;
} schedules_ground;

schedules *schedules_new(schedules_ground ground);
/* After the runs, and before the records. */
void schedules_destroy(schedules **self);
/* Once the records are loaded. */
void schedules_open(schedules *self);
/* Starts the runs that are due. It costs next to nothing when there are none. */
void schedules_fire(schedules *self);
/* While the batch that stores this run's end is being made. */
void schedules_on_run_ended(schedules *self, const run *ended);
/* Stops those of the tenant that could not run now, without waiting for their due times. */
void schedules_stop_groundless(schedules *self, const char *tenant_name);
void schedules_remove_tenant(schedules *self, const char *tenant_name);

/* Each ends its call, now or later. */
typedef void schedules_handler(schedules *self, call *asked);
schedules_handler on_schedule_add, on_schedule_list, on_schedule_remove;
schedules_handler on_schedule_pause, on_schedule_resume, on_schedule_run;
