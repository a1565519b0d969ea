/* A file of predictions in BIRD's format: keys to "SQL\t----- bird -----\tdb_id". */
#pragma once
#include "eval/data/row.h"

/* Gives each question that the file has a key for its prediction, and adds it to
 * `predicted`. A key is a question's id, or with `by_position` its place in the dataset, from 0. A
 * key that fits no question, or whose db_id is not the question's, is a failure. */
bool predictions_attach(row_store *questions, const char *path, bool by_position,
                        row_list *predicted, failure *why);
