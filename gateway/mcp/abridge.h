/* A tool's result as text, which is what a model reads. The result itself stays whole. */
#pragma once
#include <jansson.h>

/* Each gives a new value: the same one if it is short, and otherwise one that says what it leaves
 * out under `shortened`. */
json_t *abridge_run(json_t *run);
json_t *abridge_database(json_t *database);
