#include "executor/fernet.h"
#include "common/memory.h"
#include "common/text.h"
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* Made by Python's cryptography, for this test alone. */
static const char python_key[] = "NsnMh4fGBPx4ZaHpHIW9q3mrZ2lwxDRFrGeWDrSyrn4=";
static const char python_token[] = "gAAAAABrLtyHmkuw2eqKDMh7pnv6_TPwOOAd_X7yi_kQ8CqXi5CJA3eVZgKF"
                                   "kLhR9X1-q8ApJ2l28T-Ch9j9T2GjGddRq4kiHtjd8K7RfpN0MkrWeJOdVR8=";

static void opens_pythons_token(void **state)
{
    failure why;
    AUTO_FREE char *secret = fernet_open(*state, python_token, &why);
    assert_string_equal(secret, "sixteen bytes é");
}

static void round_trips_every_padding(void **state)
{
    failure why;
    for (size_t size = 0; size <= 50; size++) {
        AUTO_FREE char *secret = text_copy_size(python_token, size);
        AUTO_FREE char *token = fernet_seal(*state, secret, &why);
        AUTO_FREE char *other = fernet_seal(*state, secret, &why);
        AUTO_FREE char *opened = fernet_open(*state, token, &why);
        assert_string_equal(opened, secret);
        assert_string_not_equal(token, other);
    }
}

static void refuses_every_cut_or_changed_token(void **state)
{
    failure why;
    for (size_t at = 0; at < strlen(python_token); at++) {
        AUTO_FREE char *cut = text_copy_size(python_token, at);
        assert_null(fernet_open(*state, cut, &why));
        for (const char *other = "Ab+/= "; *other; other++) {
            AUTO_FREE char *changed = text_copy(python_token);
            changed[at] = *other;
            if (*other != python_token[at])
                assert_null(fernet_open(*state, changed, &why));
        }
    }
}

static int make_keys(void **state)
{
    failure why;
    *state = fernet_new(python_key, &why);
    return *state == NULL;
}

static int destroy_keys(void **state)
{
    fernet *keys = *state;
    fernet_destroy(&keys);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opens_pythons_token),
        cmocka_unit_test(round_trips_every_padding),
        cmocka_unit_test(refuses_every_cut_or_changed_token),
    };
    return cmocka_run_group_tests(tests, make_keys, destroy_keys);
}
