/* The parameters that a saved question declares, and the values that a run of it gets. */
#pragma once
#include "proto/shape.h"

typedef enum { TYPE_TEXT, TYPE_NUMBER, TYPE_DATE, TYPE_LIST, TYPE_NUMBERS } declared_type;

typedef struct {
    char *name;
    declared_type type;
    json_t *fallback; /* as it was given, such as "last month"; NULL for none */
    bool optional;    /* with neither a value nor a fallback, it is null */
} declared_param;

typedef LIST_OF(declared_param) declared_params;
extern const shape declared_param_shape;

bool declared_check(const declared_params *self, int64_t local, failure *why);
/* A request's new `params`, from `given`, which may be NULL, and the fallbacks. Text is read as
 * each type's spelling of a value. `local` is the time that "today" goes by. NULL on failure. */
json_t *declared_values(const declared_params *self, const json_t *given, int64_t local,
                        failure *why);
/* New `params` that have the right types, for checking a query. */
json_t *declared_samples(const declared_params *self, int64_t local);
