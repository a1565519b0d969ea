/* The notes that no longer fit their database, as `db refresh` and `doctor` tell of them. */
#pragma once
#include "client/connection.h"

/* A new array, or NULL. */
json_t *misfits_find(connection *broker, const char *source, failure *why);
void misfits_print(const json_t *misfits, const char *source);

/* The caller frees these. */
char *misfit_describe(const json_t *misfit);
char *misfit_remedy(const json_t *misfit, const char *source);
