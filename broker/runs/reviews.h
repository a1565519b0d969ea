/* The review list: answers that someone called wrong. A review holds its own copy of the question
 * and the query, and no rows, so it outlasts its run. */
#pragma once
#include "broker/runs/runs.h"

extern const shape review_shape;

void reviews_remove_of(runs *self, const source *removed);

runs_handler on_review_add, on_review_list, on_review_get, on_review_correct, on_review_remove;
