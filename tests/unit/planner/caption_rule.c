/* Captions written by rule. The cases are model-labelled. */
#include "planner/caption/rule.h"
#include "tests/unit/planner/caption_tables.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define NONE "(none)"

static void expect_in(const char *question, const char *rows, const char *expected)
{
    AUTO_TABLE table *answer = table_from(rows);
    AUTO_FREE char *caption = caption_by_rule(answer, question);
    assert_string_equal(caption ? caption : NONE, expected);
}

static void expect(const char *rows, const char *expected)
{
    expect_in("What is it?", rows, expected);
}

static void one_value_or_one_row(void **state)
{
    (void)state;
    expect("COUNT(*);1234", "Count: 1,234.");
    expect("total_spent;523.0600000000003", "Total spent: 523.06.");
    expect("avg(days);5.651941747", "Average: ≈5.65.");
    expect("share;0.000123456", "Share: ≈0.000123.");
    expect("team|result;Lyon|won", "Team: Lyon; result: won.");
    expect("balance;-12345678901234567890.120m", "Balance: -12,345,678,901,234,567,890.120.");
    expect("name|customer_id|year|n;Ana|12345|2024|2024",
           "Name: Ana; customer id: 12345; year: 2024; n: 2,024.");
}

static void a_ranking_names_every_tie(void **state)
{
    (void)state;
    expect("country|customers;USA|13;France|13;Peru|NULL;Chile|1",
           "Customers in these 4 rows: highest 13 (USA, France); lowest 1 (Chile).");
    expect("c|n;A|2;B|1;C|1;D|1;E|1;F|1",
           "N in these 6 rows: highest 2 (A); lowest 1 (B, C, D and 2 more).");
    expect("c|total;A|37.620000000000005;B|37.61999999999999",
           "Total in these 2 rows: always 37.62.");
    expect(
        "CustomerId|FirstName|LastName|age|spent;9|Ana|Silva|30|9.5;7|Bo|Li|50|7.0;8|Cy|Ba|20|1.0",
        "Spent in these 3 rows: highest 9.5 (Ana Silva); lowest 1 (Cy Ba).");
    expect("customer_id|orders;1001|7;1002|9",
           "Orders in these 2 rows: highest 9 (customer id 1002); lowest 7 (customer id 1001).");
    expect("stars|reviews;4|5;5|12",
           "Reviews in these 2 rows: highest 12 (stars 5); lowest 5 (stars 4).");
}

static void a_series_has_a_start_and_an_end(void **state)
{
    (void)state;
    expect("month|total;2025-01|10;2025-02|30;2025-03|20",
           "Total in these 3 rows: from 10 (2025-01) to 20 (2025-03); highest 30 (2025-02); "
           "lowest 10 (2025-01).");
    expect("year|total;2023|10;2024|30", "Total in these 2 rows: from 10 (2023) to 30 (2024).");
    expect("month|n;'01'|10;'02'|30", "N in these 2 rows: from 10 (month 01) to 30 (month 02).");
    expect("year|total;2024|30;2023|10",
           "Total in these 2 rows: highest 30 (2024); lowest 10 (2023).");
}

static void nothing_rather_than_nonsense(void **state)
{
    (void)state;
    static const char *const results[] = {
        "country|n;USA|13;Chile|1;...",
        "n;5;...",
        "sum(total);NULL",
        "result;271.375",
        "text;The median is 5",
        "sum(a) / sum(b);0.5",
        "avg(age)|min(age)|max(age);34.5|25|52",
        "name;Ana;Bo",
        "id|name;1|Ana;2|Bo",
        "name|SupportRepId|customerid|PostalCode;Ana|3|1|75001;Bo|4|2|10115",
        "title|released;Alien|1979;Heat|1995",
        "name|is_active;Ana|1;Bo|0",
        "x|y;1.5|2.5;2.5|1.5",
        "region|n;north|5;south|2;Total|7",
        "region|n;north|5;south|2;NULL|7",
        "metric|value;rows|100;skew|0",
        "c|n;A|9007199254740993;B|9007199254740992",
        "c|n;A|5;B|NULL",
    };
    for (size_t i = 0; i < COUNT_OF(results); i++)
        expect(results[i], NONE);
}

static void the_language_is_the_questions(void **state)
{
    (void)state;
    static const char rows[] = "pays|sum(x);USA|1234.5;Chili|1.0";
    expect_in("Quel est le total par pays ?", rows,
              "Somme sur ces 2 lignes\u00A0: maximum 1\u202F234,5 (USA)\u00A0; minimum 1 (Chili).");
    expect_in("Какая сумма в USA?", rows,
              "Сумма в этих строках (2): максимум 1\u00A0234,5 (USA); минимум 1 (Chili).");
    expect_in("How many are in Москва or La Paz?", "число;3", "Число: 3.");
    expect_in("How many are in Москва or La Paz?", "count(*);3", "Count: 3.");
}

static void text_stays_text_on_one_bounded_line(void **state)
{
    (void)state;
    expect("name|n;<b>%s%n\n\033x|1", "Name: <b>%s%n x; n: 1.");
    AUTO_FREE char *rows = text_format("name|n;x%0200d|2;B|1", 0);
    AUTO_FREE char *cut = text_format("N in these 2 rows: highest 2 (x%079d...); lowest 1 (B).", 0);
    expect(rows, cut);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_value_or_one_row),
        cmocka_unit_test(a_ranking_names_every_tie),
        cmocka_unit_test(a_series_has_a_start_and_an_end),
        cmocka_unit_test(nothing_rather_than_nonsense),
        cmocka_unit_test(the_language_is_the_questions),
        cmocka_unit_test(text_stays_text_on_one_bounded_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
