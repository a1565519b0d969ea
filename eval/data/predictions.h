/* A file of predictions in BIRD's format: keys to "SQL\t----- bird -----\tdb_id". */
#pragma once
#include "common/failure.h"

/* Gives each question that the file has a key for its `prediction`, and returns a new array of
 * those. A key is a question's id, or with `by_position` its place in the dataset, from 0. A key
 * that fits no question, or whose db_id is not the question's, is a failure. */
json_t *predictions_attach(const json_t *questions, const char *path, bool by_position,
                           failure *why);
