/* Watches the disk of a private Redis, which exits when it cannot append to its log.
 *
 * New runs are refused well before that. For when another program fills the disk, the log has
 * space set aside, so that Redis goes on and runs can be deleted. `askq up` gives up a file of
 * ballast to start on such a disk. */
#pragma once
#include "broker/base/names.h"
#include <stdint.h>

/* Start from {0}. */
typedef struct {
    short_text shortage; /* why no run can be stored, or "" */
    int64_t next_rewrite_ms;
    bool rewrite_would_help;
    bool rewrite_is_owed;
    bool rewrite_fits;
} disk_watch;

/* Call it about ten times a second. */
void disk_watch_look(disk_watch *self);
/* Whether Redis should now rewrite its log, to give space back. That is after a large deletion,
 * and once a minute while room is short, but never without room for the rewrite itself. */
bool disk_watch_take_rewrite(disk_watch *self, bool much_was_deleted);
