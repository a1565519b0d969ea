#include "proto/vote.h"
#include "common/text.h"
#include <assert.h>

static size_t group_size(const ballot *ballots, size_t count, const ballot *member)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += text_equal(ballots[i].digest, member->digest);
    return size;
}

vote_result vote_count(const ballot *ballots, size_t count)
{
    assert(count > 0);
    vote_result best = {0, group_size(ballots, count, &ballots[0])};
    for (size_t i = 1; i < count; i++) {
        size_t agreeing = group_size(ballots, count, &ballots[i]);
        int holder = ballots[best.winner].rank;
        if (ballots[i].rank > holder || (ballots[i].rank == holder && agreeing > best.agreeing))
            best = (vote_result){i, agreeing};
    }
    return best;
}
