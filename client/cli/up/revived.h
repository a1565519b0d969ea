/* Keeps a restore from bringing back the keys and credentials that were revoked since the backup.
 */
#pragma once
#include "common/failure.h"

/* Changes the unpacked backup in `staging` to agree with what the home knows, and says what it did
 * and what it cannot know. */
bool revived_keep_out(const char *staging, failure *why);
