#include "eval/metrics/choice.h"

vote_result choose_by_vote(const row_list *candidates)
{
    AUTO_FREE ballot *ballots = memory_new(candidates->count, sizeof *ballots);
    for (size_t index = 0; index < candidates->count; index++) {
        const query_outcome *prediction = &candidates->items[index]->prediction;
        const char *digest = outcome_digest(prediction);
        ballots[index] = (ballot){.rank = digest && prediction->row_count > 0, .digest = digest};
    }
    return vote_count(ballots, candidates->count);
}

eval_row *choose_first_valid(const row_list *candidates)
{
    for (size_t index = 0; index < candidates->count; index++)
        if (!candidates->items[index]->prediction.error)
            return candidates->items[index];
    return candidates->items[0];
}
