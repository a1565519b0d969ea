/* Watches the disk of a private Redis, which exits when it cannot append to its log.
 *
 * New runs are refused well before that. For when another program fills the disk, the home has a
 * file of ballast, which is given up bit by bit so that Redis can go on and runs can be deleted. */
#pragma once
#include "broker/base/names.h"
#include <stdint.h>

/* Start from {0}. */
typedef struct {
    short_text shortage; /* why no run can be stored, or "" */
    int64_t log_bytes;
    int64_t next_survey_ms;
    int64_t next_rewrite_ms;
    bool rewrite_would_help;
} disk_watch;

/* Call it about ten times a second. */
void disk_watch_look(disk_watch *self);
/* Whether Redis should now rewrite its log, to give space back. True at most once a minute. */
bool disk_watch_take_rewrite(disk_watch *self);
