/* The quick ways to write a number must give what printf gives. */
#include "common/digits.h"
#include "common/memory.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { SAMPLES = 100000 };

static uint64_t draw(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state;
}

static void check_integer(int64_t value)
{
    AUTO_BUFFER buffer quick = {0};
    AUTO_BUFFER buffer usual = {0};
    digits_append_integer(&quick, value);
    buffer_printf(&usual, "%" PRId64, value);
    assert_string_equal(buffer_text(&quick), buffer_text(&usual));
}

static void integers_are_as_printf_has_them(void **state)
{
    (void)state;
    const int64_t edges[] = {0, -1, 9, 10, INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        check_integer(edges[i]);
    for (int i = 0; i < SAMPLES; i++)
        check_integer((int64_t)draw() >> (i % 64));
}

/* Tells whether the quick way took it. */
static bool check_double(double value)
{
    AUTO_BUFFER buffer quick = {0};
    AUTO_BUFFER buffer usual = {0};
    if (!digits_append_short_double(&quick, value)) {
        assert_int_equal(quick.size, 0);
        return false;
    }
    buffer_printf(&usual, "%.*g", DBL_DIG, value);
    buffer_append_text(&usual, strchr(usual.data, '.') ? "" : ".0");
    assert_string_equal(buffer_text(&quick), buffer_text(&usual));
    assert_true(strtod(quick.data, NULL) == value);
    return true;
}

static void doubles_at_the_edges(void **state)
{
    (void)state;
    const double taken[] = {0.0, -0.0, 1e-4, 0.1, -2.5, 10, 999999999999999, 9.99999999999999};
    const double left[] = {9e-5, 1e15, 999999999999999.9, 0.1 + 0.2, NAN, INFINITY, DBL_MIN};
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        assert_true(check_double(taken[i]));
    for (size_t i = 0; i < COUNT_OF(left); i++)
        assert_false(check_double(left[i]));
}

static void decimals_and_their_neighbours(void **state)
{
    (void)state;
    int taken = 0;
    for (int i = 0; i < SAMPLES; i++) {
        double value = (double)((int64_t)draw() >> (8 + i % 53)) / pow(10, i % 19);
        taken += check_double(value);
        check_double(nextafter(value, 0));
    }
    assert_true(taken > SAMPLES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_are_as_printf_has_them),
        cmocka_unit_test(doubles_at_the_edges),
        cmocka_unit_test(decimals_and_their_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
