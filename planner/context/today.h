/* Today's date where a database is. */
#pragma once
#include "common/clock.h"

/* Call it before any thread starts. */
void today_start(void);
/* Such as "2024-01-31 (Wednesday)". A NULL or unknown zone is UTC. */
iso_time today_in(const char *zone);
