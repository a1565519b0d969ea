#include "proto/vote.h"
#include "common/memory.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

#define ASSERT_VOTE(expected_winner, expected_agreeing, ...)                                       \
    do {                                                                                           \
        const ballot ballots[] = {__VA_ARGS__};                                                    \
        vote_result result = vote_count(ballots, COUNT_OF(ballots));                               \
        assert_int_equal(result.winner, expected_winner);                                          \
        assert_int_equal(result.agreeing, expected_agreeing);                                      \
    } while (0)

static void the_earliest_of_the_largest_group_wins(void **state)
{
    (void)state;
    ASSERT_VOTE(0, 1, {1, "a"});
    ASSERT_VOTE(1, 2, {1, "a"}, {1, "b"}, {1, "b"});
    ASSERT_VOTE(0, 2, {1, "a"}, {1, "b"}, {1, "b"}, {1, "a"});
}

static void rank_comes_before_numbers(void **state)
{
    (void)state;
    ASSERT_VOTE(2, 1, {0, "a"}, {0, "a"}, {1, "b"});
    ASSERT_VOTE(2, 0, {0, "a"}, {0, "a"}, {1, NULL});
}

static void answers_without_a_digest_agree_with_nothing(void **state)
{
    (void)state;
    ASSERT_VOTE(2, 1, {1, NULL}, {1, NULL}, {1, "a"});
    ASSERT_VOTE(0, 0, {0, NULL}, {0, NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_earliest_of_the_largest_group_wins),
        cmocka_unit_test(rank_comes_before_numbers),
        cmocka_unit_test(answers_without_a_digest_agree_with_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
