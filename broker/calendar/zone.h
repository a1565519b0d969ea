/* Time zones. Every time in this folder is in seconds: an instant since the Unix epoch, or a local
 * time counted as though the zone were UTC. The C library is asked once for each year of a zone. */
#pragma once
#include "common/failure.h"
#include <stdint.h>

enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 86400 };

typedef struct zones zones;
typedef struct zone zone;

zones *zones_new(void);
void zones_destroy(zones **self);
/* Borrowed; NULL for a name that this machine does not know. NULL names UTC. */
zone *zones_find(zones *self, const char *name, failure *why);

/* What to add to the instant for its local time. */
int64_t zone_offset(zone *self, int64_t instant);
/* The first instant in (after, until] with a new offset, or 0. */
int64_t zone_next_change(zone *self, int64_t after, int64_t until);
