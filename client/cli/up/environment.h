/* A child's environment, built from nothing, so that it holds no secret but its own. */
#pragma once
#include <jansson.h>

/* A new object of names and values. `program` is one FOR_ flag of the settings table, or 0 for a
 * program that is not askq's. */
json_t *environment_for(unsigned program);
/* Values are bytes, which need not be UTF-8. */
void environment_set(json_t *environment, const char *name, const char *value);
