/* Choosing among the rows of one question, of which there is at least one. These look only at the
 * executed predictions, and never at the gold or a verdict. */
#pragma once
#include "eval/data/row.h"
#include "proto/vote.h"

/* A failed or cut result joins no group, and an empty one wins only when none has rows. */
vote_result choose_by_vote(const row_list *candidates);
/* The earliest that gave a result, or else the earliest. */
eval_row *choose_first_valid(const row_list *candidates);
