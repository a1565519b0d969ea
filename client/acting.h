/* Groups and attributes, as people type them. */
#pragma once
#include "common/failure.h"

/* Sets a field of the object `attributes` from NAME=VALUE. */
bool attribute_assign(json_t *attributes, const char *assignment, failure *why);
/* Gives a new value for a request's `as`, or NULL when the settings ask for none. */
bool acting_from_settings(json_t **acting, failure *why);
