/* Finds a JSON object in a model's prose. */
#pragma once
#include "common/failure.h"

/* Sets *found to a new reference to the last outermost object that mentions one of `keys`, a
 * NULL-terminated list, or to NULL when there is none. Damage with only one reading is mended.
 * Fails with invalid_plan when that object is broken or unfinished. */
bool find_json(const char *text, const char *const *keys, json_t **found, failure *why);
