/* Cron expressions, dates in words, and the values of declared parameters. */
#include "broker/calendar/cron.h"
#include "broker/calendar/date_words.h"
#include "broker/saved/declared.h"
#include "common/json.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

enum { SUNDAY_NOON = 1711886400 }; /* 2024-03-31 */

static void a_wrong_expression_is_refused_by_its_field(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "five fields"},
        {"* * * *", "five fields"},
        {"0 0 * * * *", "five fields"},
        {"60 * * * *", "minute"},
        {"*/0 * * * *", "minute"},
        {"5-1 * * * *", "minute"},
        {"1,,2 * * * *", "minute"},
        {"-1 * * * *", "minute"},
        {"0 24 * * *", "hour"},
        {"0 99999999999999999999 * * *", "hour"},
        {"0 0 0 * *", "of the month"},
        {"0 0 * 13 *", "the month in"},
        {"0 0 * * 8", "week"},
        {"0 0 * * monday", "week"},
        {"0 0 30 2 *", "never"},
        {"0 0 31 4,6 *", "never"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cron times;
        failure why;
        assert_false(cron_parse(cases[i][0], &times, &why));
        assert_non_null(strstr(why.message, cases[i][1]));
    }
}

static void a_long_absence_ends_at_its_last_due_time(void **state)
{
    (void)state;
    zones *known = zones_new();
    failure why;
    zone *paris = zones_find(known, "Europe/Paris", &why);
    static const char *const expressions[] = {"* * * * *", "30 2 * * *", "@monthly", "0 0 29 2 *"};
    for (size_t i = 0; i < COUNT_OF(expressions); i++) {
        cron times;
        assert_true(cron_parse(expressions[i], &times, &why));
        int64_t first = cron_next(&times, paris, SUNDAY_NOON - 3000 * DAY_S);
        int64_t latest = cron_latest(&times, paris, first, SUNDAY_NOON);
        assert_in_range(latest, first + 1, SUNDAY_NOON);
        assert_int_equal(cron_next(&times, paris, latest - 1), latest);
        assert_true(cron_next(&times, paris, latest) > SUNDAY_NOON);
    }
    static const char *const strangers[] = {"Paris", "/Europe/Paris", "../zoneinfo/UTC", "Europe"};
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        assert_null(zones_find(known, strangers[i], &why));
    zones_destroy(&known);
}

static void dates_are_read_from_words(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"today", "2024-03-31"},
        {" Yesterday ", "2024-03-30"},
        {"tomorrow", "2024-04-01"},
        {"this week", "2024-03-25"},
        {"end of last week", "2024-03-24"},
        {"last month", "2024-02-01"},
        {"end of last month", "2024-02-29"},
        {"start of next month", "2024-04-01"},
        {"last quarter", "2023-10-01"},
        {"end of this year", "2024-12-31"},
        {"1 month ago", "2024-02-29"},
        {"30 days ago", "2024-03-01"},
        {"2 years ago", "2022-03-31"},
        {"2024-02-29", "2024-02-29"},
        {"2023-02-29", NULL},
        {"2024-1-5", NULL},
        {"01/02/2024", NULL},
        {"last", NULL},
        {"last month please", NULL},
        {"days ago", NULL},
        {"99999 years ago", NULL},
        {"", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        iso_date day;
        assert_int_equal(date_from_words(cases[i][0], SUNDAY_NOON, &day), cases[i][1] != NULL);
        if (cases[i][1])
            assert_string_equal(day.text, cases[i][1]);
    }
}

static void text_is_read_as_its_declared_type(void **state)
{
    (void)state;
    static const struct {
        declared_type type;
        const char *given, *value;
    } cases[] = {
        {TYPE_TEXT, "007", "\"007\""},
        {TYPE_NUMBER, "19.990", "19.99"},
        {TYPE_NUMBER, "9007199254740993", "9007199254740993"},
        {TYPE_NUMBER, "0.12345678901234567", NULL},
        {TYPE_NUMBER, "99999999999999999999", NULL},
        {TYPE_NUMBER, "1,5", NULL},
        {TYPE_NUMBER, "1 OR 1=1", NULL},
        {TYPE_NUMBER, "true", NULL},
        {TYPE_DATE, "last month", "{\"date\": \"2024-02-01\"}"},
        {TYPE_LIST, "a b , c,", "[\"a b\", \"c\"]"},
        {TYPE_LIST, "[\"a,b\"]", "[\"a,b\"]"},
        {TYPE_LIST, " , ", NULL},
        {TYPE_NUMBERS, "1, 2.5", "[1, 2.5]"},
        {TYPE_NUMBERS, "1, x", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char name[] = "p";
        declared_params params = {&(declared_param){.name = name, .type = cases[i].type}, 1};
        json_auto_t *given = json_pack("{ss}", name, cases[i].given);
        failure why;
        json_auto_t *values = declared_values(&params, given, SUNDAY_NOON, &why);
        AUTO_BUFFER buffer text = {0};
        if (values)
            json_append(&text, field(values, name));
        assert_string_equal(buffer_text(&text), cases[i].value ? cases[i].value : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_expression_is_refused_by_its_field),
        cmocka_unit_test(a_long_absence_ends_at_its_last_due_time),
        cmocka_unit_test(dates_are_read_from_words),
        cmocka_unit_test(text_is_read_as_its_declared_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
