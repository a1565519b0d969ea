/* Which questions are taught Python, and which are told the date. */
#include "planner/context/needs.h"
#include "common/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static python_need need_of(const char *question, const char *names)
{
    return python_need_of(question, PYTHON_UNNEEDED, names);
}

static void a_follow_up_that_leaves_the_statistic_unsaid_still_needs_it(void **state)
{
    (void)state;
    python_need last = PYTHON_FOR_STATISTICS;
    assert_int_equal(python_need_of("And for books only?", last, ""), last);
    assert_int_equal(python_need_of("Now plot it", last, ""), PYTHON_FOR_PLOT);
    assert_int_equal(python_need_of("How many books?", last, ""), PYTHON_UNNEEDED);
}

static void teaches_python_for_plots_and_statistics(void **state)
{
    (void)state;
    static const struct {
        const char *question;
        python_need need;
    } cases[] = {
        {"How many orders are there in each month?", PYTHON_UNNEEDED},
        {"Which paragraphs name a photographer?", PYTHON_UNNEEDED},
        {"Which songs topped the chart?", PYTHON_UNNEEDED},
        {"Chart sales by year", PYTHON_FOR_PLOT},
        {"Sales by year, as a bar chart", PYTHON_FOR_PLOT},
        {"Show a histogram of totals", PYTHON_FOR_PLOT},
        {"Visualize the median by year", PYTHON_FOR_PLOT},
        {"Fais un graphique des ventes", PYTHON_FOR_PLOT},
        {"Построй гистограмму сумм", PYTHON_FOR_PLOT},
        {"What is the 90th percentile of totals?", PYTHON_UNNEEDED},
        {"Quel est l'écart-type des prix ?", PYTHON_UNNEEDED},
        {"Is price correlated with quantity?", PYTHON_FOR_STATISTICS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(need_of(cases[i].question, "orders(total)"), cases[i].need);
}

static void a_name_in_the_schema_asks_for_nothing(void **state)
{
    (void)state;
    const char *names = "films(plot, MedianScore)";
    assert_int_equal(need_of("Which plot is longest?", names), PYTHON_UNNEEDED);
    assert_int_equal(need_of("Top median score?", names), PYTHON_UNNEEDED);
    assert_int_equal(need_of("Plot the scores", names), PYTHON_FOR_PLOT);
}

static void a_database_computes_the_aggregates_that_it_has(void **state)
{
    (void)state;
    assert_int_equal(need_of("Median total?", ""), PYTHON_UNNEEDED);
    assert_true(needs_statistics("Quel est l'écart-type des prix ?"));
    assert_false(needs_statistics("How many orders?"));
    assert_int_equal(need_of("Forecast sales", ""), PYTHON_FOR_STATISTICS);
}

static void tells_the_date_for_a_time_from_now(void **state)
{
    (void)state;
    assert_true(needs_todays_date("Orders in the last 30 days?"));
    assert_true(needs_todays_date("What shipped yesterday?"));
    assert_true(needs_todays_date("Combien de commandes le mois dernier ?"));
    assert_true(needs_todays_date("Сколько заказов на прошлой неделе?"));
    assert_false(needs_todays_date("What is the last name of each customer?"));
    assert_false(needs_todays_date("Revenue in each month of 2025"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teaches_python_for_plots_and_statistics),
        cmocka_unit_test(a_follow_up_that_leaves_the_statistic_unsaid_still_needs_it),
        cmocka_unit_test(a_name_in_the_schema_asks_for_nothing),
        cmocka_unit_test(a_database_computes_the_aggregates_that_it_has),
        cmocka_unit_test(tells_the_date_for_a_time_from_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
