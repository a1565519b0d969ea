/* The lock that keeps a home to one broker. */
#pragma once
#include "common/digest.h"
#include "common/failure.h"

/* Holds the lock until the process ends. *home_id is the same for each broker that holds this home
 * on this machine, and for no other. */
bool home_lock_take(digest *home_id, failure *why);
