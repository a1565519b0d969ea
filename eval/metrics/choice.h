/* Choosing among the predictions for one question. These see no gold and no verdict: only an array
 * of executed predictions, which is not empty. Each returns an index into it. */
#pragma once
#include <jansson.h>

/* The earliest of the largest group with equal sets of rows. A failed or cut result joins no group,
 * and an empty one wins only when none has rows. *votes is the size of that group. */
size_t choose_by_vote(const json_t *predictions, size_t *votes);
/* The earliest that gave a result, or else the earliest. */
size_t choose_first_valid(const json_t *predictions);
