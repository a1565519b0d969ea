/* Model replies, kept for each source within one size cap. */
#pragma once
#include "broker/core/state.h"

/* Drops the oldest replies while the cache is too large or they have expired. `thorough` also
 * drops what removed sources have left in the index. False when a trim is already under way. */
bool cache_trim(broker *self, bool thorough);
bool cache_is_too_large(broker *self);
/* Drops the replies to the run's own model calls. */
void cache_forget_run(broker *self, const run *deleted);
