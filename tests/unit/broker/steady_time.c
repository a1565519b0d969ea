#include "broker/server/steady_time.h"
#include "broker/base/config.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { START_S = 1700000000, DAY_S = 86400 };

/* After `up_s` seconds, with the wall clock `wrong_s` ahead: how far ahead the broker's time is. */
static int64_t lead_s(steady_time *time, int64_t up_s, int64_t wrong_s, bool is_set_back)
{
    clock_reading now = {(START_S + up_s + wrong_s) * SECOND, up_s * SECOND};
    assert_int_equal(steady_time_follow(time, now), is_set_back);
    return steady_time_at(time, now) / SECOND - START_S - up_s;
}

static void a_brief_leap_and_a_small_step_back_are_ignored(void **state)
{
    (void)state;
    steady_time time = {0};
    assert_int_equal(lead_s(&time, 1, 0, false), 0);
    assert_int_equal(lead_s(&time, 2, DAY_S, false), 0);
    assert_int_equal(lead_s(&time, 50, DAY_S, false), 0);
    assert_int_equal(lead_s(&time, 51, -1, false), 0);
    assert_int_equal(lead_s(&time, 99, DAY_S, false), 0);
}

static void a_lasting_leap_is_followed_and_so_is_its_correction(void **state)
{
    (void)state;
    steady_time time = {0};
    lead_s(&time, 1, 0, false);
    lead_s(&time, 2, DAY_S, false);
    assert_int_equal(lead_s(&time, 70, DAY_S, false), DAY_S);
    assert_int_equal(lead_s(&time, 71, 0, true), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_brief_leap_and_a_small_step_back_are_ignored),
        cmocka_unit_test(a_lasting_leap_is_followed_and_so_is_its_correction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
