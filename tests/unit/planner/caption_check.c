/* A caption's numbers belong to the rows that it names. The cases are model-labelled: + marks a
 * caption to keep, and - one to drop. */
#include "planner/caption/check.h"
#include "tests/unit/planner/caption_tables.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define JUDGE(rows, question, ...) judge(rows, question, (const char *[]){__VA_ARGS__, NULL})

static const char countries[] = "country|customers;USA|13;Canada|8;France|2;Brazil|2;Chile|1";
static const char per_country[] = "How many customers are there in each country?";

static void judge(const char *rows, const char *question, const char *const *captions)
{
    AUTO_TABLE table *answer = table_from(rows);
    int wrong = 0;
    for (; *captions; captions++) {
        if (caption_is_borne_out(*captions + 2, answer, question) != (**captions == '+')) {
            print_error("misjudged: %s\n", *captions);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void a_number_belongs_to_the_name_before_or_after_it(void **state)
{
    (void)state;
    JUDGE(countries, per_country, "- There is 1 customer in Brazil.",
          "+ There are 2 customers in Brazil.",
          "+ There are 13 customers in the USA, 8 in Canada and 1 in Chile.",
          "- There are 13 customers in the USA, 1 in Canada and 8 in Chile.",
          "+ USA has 13, Canada has 8, and Chile has 1.", "- USA has 8, Canada has 13.",
          "+ The USA leads with 13 customers, followed by 8 in Canada.",
          "+ The USA has the most customers (13), followed by Canada (8).",
          "+ With 8 customers, Canada is second.", "- With 13 customers, Canada is second.",
          "+ USA: 13; Canada: 8.", "- The USA has 13 customers, and 13 belong to Brazil.",
          "- Brazil has more than 2 customers.", "- Brazil has no customers.",
          "- Narnia has 13 customers.", "- The USA has 13 and Narnia has 13.",
          "- There are 8 customers.", "+ Counts range from 1 to 13, with the USA having the most.",
          "- Counts range from 2 to 13.");
}

static void lists_share_a_number_or_take_one_each(void **state)
{
    (void)state;
    JUDGE(countries, per_country, "+ France and Brazil have 2 each.",
          "- France and Chile have 2 each.", "- Chile and France have 2 each.",
          "+ There are 2 customers each in France and in Brazil.",
          "- There are 2 customers each in France and Chile.",
          "+ USA, Canada and France have 13, 8 and 2 respectively.",
          "- USA, Canada and France have 13, 2 and 8 respectively.",
          "+ There are 13, 8 and 1 in the USA, Canada, and Chile.",
          "+ The USA has 13, followed by Canada with 8, and France and Brazil with 2 each.",
          "- The USA has 13, and the others 13 too.",
          "+ USA has 13, Canada 8, Chile 1, and the others 2 each.");
    JUDGE(
        "first_name|last_name|spent;Frank|Holý|49.62;Frank|Rojas|47.62;Luis|Rojas|46.62",
        "Which three customers have spent the most?",
        "+ The top three are Frank Holy, Frank Rojas and Luis Rojas, with 49.62, 47.62 and 46.62.",
        "+ The three who spent most are Frank Holý ($49.62), Frank Rojas and Luis Rojas.",
        "- Frank Rojas spent 49.62.", "- Luis Holý spent 46.62.", "- Luis Rojas spent the least.");
}

static void a_later_sentence_keeps_or_changes_the_subject(void **state)
{
    (void)state;
    JUDGE(countries, per_country, "+ The USA leads. It has 13 customers.",
          "- The USA leads. It has 8 customers.", "+ The USA has 13. With 8, Canada comes next.",
          "- The USA has 13. Canada has 13.");
    JUDGE("country|year|orders;Brazil|2023|5;Brazil|2024|7;France|2023|7;France|2024|9", "Orders?",
          "+ Brazil had 5 in 2023 and 7 in 2024.", "- Brazil had 5 in 2023 and 9 in 2024.",
          "+ In 2023, Brazil had 5 and France had 7.", "- In 2023, Brazil had 5 and France had 9.",
          "- Brazil had 7 orders.");
}

static void labels_may_hold_digits_or_be_dates(void **state)
{
    (void)state;
    JUDGE("road|riders;Route 66|9;Route 9|66;York|4;New York|3", "Riders?",
          "+ Route 66 has 9 riders, and Route 9 has 66.", "- Route 66 has 66 riders.",
          "+ New York has 3.", "- New York has 4.");
    JUDGE("month|total;2025-01|10.5;2025-02|2025.0;2025-03|3.0", "Totals in each month of 2025?",
          "+ Totals went from 10.5 in January to 3 in March 2025.",
          "- Totals went from 3 in January to 10.5 in March.",
          "+ In 2025, February had the highest total, 2,025.", "- The total peaked in March.",
          "+ 2025-03 had 3.", "- 2025-01 had 1.", "- April had 3.",
          "+ В марте 2025 года сумма составила 3.");
    JUDGE("day|n;2024-03-09|4;2024-03-10|9", "Orders by day?",
          "+ There were 4 on March 9, 2024 and 9 on 10 March.", "- There were 9 on March 9.");
    JUDGE("customer_id|orders;1|7;2|1", "Orders by customer?",
          "+ Customer 1 has 7 orders, and customer 2 has 1.", "- Customer 2 has 2 orders.");
    JUDGE("id|country|n;1|Brazil|2;2|Chile|1", per_country, "- Brazil has 1 customer.");
    JUDGE("stars|reviews;4|5;5|12", "Reviews by stars?", "+ 12 reviews gave 5 stars.",
          "- 5 reviews gave 5 stars.");
    JUDGE("state|n;IN|4;OR|3", "By state?", "+ There are 3 in OR.", "- There are 3 in IN.");
}

static void the_row_count_and_the_question_are_no_rows_value(void **state)
{
    (void)state;
    JUDGE(countries, "Which 5 countries have at least 1 customer, since 2020?",
          "- Brazil has 5 customers.", "- With 5 customers, Brazil is there.",
          "- Brazil has 1 customer.", "- There are 5 customers.",
          "+ There are 5 countries, and the USA has 13 customers.",
          "+ Brazil has at least 1 customer since 2020.", "+ Of the top 5, Canada has 8.");
    JUDGE("n;2", "How many customers have more than 5 orders?", "- There is 1 customer.",
          "- There are 5 customers.", "+ 2 customers have more than 5 orders.");
    JUDGE("name;Ana;Bo;Cy", "Which customers have no email?",
          "+ Three customers have no email: Ana, Bo and Cy.", "- Two customers have no email.");
    JUDGE("country|n;Brazil|2", "How many customers are in Brazil and in Peru?",
          "- Brazil has 2, and Peru has 2.");
    JUDGE("name|spent;Ana|20;Bo|9", "Who spent the most in Brazil?",
          "+ In Brazil, Ana spent the most (20).", "+ The top customer in Brazil is Ana, with 20.");
    JUDGE("name;Ana;Bo;...", "Who?", "- There are 2 people.");
}

static void words_case_and_accents(void **state)
{
    (void)state;
    JUDGE(countries, per_country, "- Brazil has one customer.", "+ Chile has only one customer.",
          "- Brazil has a single customer.", "+ Brazil is one of them, with two.",
          "+ BRAZIL has 2.", "- brazil has 1.");
    JUDGE("pays|n;Brésil|2;Côte d'Ivoire|1", "Combien de clients par pays ?",
          "+ Le Bresil compte 2 clients et la Côte d’Ivoire un seul.",
          "- Le Brésil compte un client.", "+ Le Brésil a le plus de clients, avec un total de 2.",
          "- Le Brésil a le moins de clients.");
    JUDGE("страна|n;Бразилия|2;Канада|1", "Сколько клиентов в каждой стране?",
          "+ В Бразилии 2 клиента, а в Канаде один.", "- В Бразилии один клиент.",
          "- Больше всего клиентов в Канаде.");
    JUDGE(countries, "Сколько клиентов в каждой стране?", "- Бразилия лидирует: 13 клиентов.");
    JUDGE("country|revenue;USA|1234567", "Revenue?", "+ The USA made $1.2 million.",
          "- Canada made 1,234,567.");
}

static void captions_as_models_write_them(void **state)
{
    (void)state;
    JUDGE("BillingCountry|total;USA|523.0600000000003;Canada|303.96;France|195.1",
          "Which three billing countries have the highest invoice totals?",
          "+ The three billing countries with the highest invoice totals are the USA ($523.06), "
          "Canada ($303.96), and France ($195.10).",
          "+ The USA has the highest invoice total at 523.06, followed by Canada (303.96) and "
          "France (195.10).",
          "+ Top 3 billing countries: USA, Canada and France.",
          "+ **USA** ranks first with about $523, ahead of **Canada** at $304.",
          "- The USA, Canada and France total 1,022.12.");
    JUDGE("name|price;Oak Desk|499.0;Office Chair 2|249.5;Lamp|80.0;Mat|20.0;Pen|2.0",
          "What are the five most expensive products?",
          "+ The five most expensive products range from $2 to $499.",
          "+ The most expensive is the Oak Desk at $499, followed by Office Chair 2 at $249.50.",
          "+ Here are the five most expensive products, led by Oak Desk at 499.",
          "- The most expensive product is the Lamp.");
    JUDGE("avg_days;3.456", "How many days does an order take to ship, on average?",
          "+ On average, an order takes about 3.5 days to ship.", "- It takes 4.5 days.");
    JUDGE("count(*);17", "How many orders were cancelled in 2025?",
          "+ A total of 17 orders were cancelled in 2025.", "+ Seventeen orders were cancelled.");
    JUDGE("category|units;Books|120;Toys|95;Garden|40",
          "How many units of each category were sold?",
          "+ Books sold the most units (120), while Garden sold the fewest (40).",
          "+ Sales were highest for Books at 120 units and lowest for Garden at 40.",
          "+ Units sold range from 40 for Garden to 120 for Books.",
          "+ Across 3 categories, 120 books, 95 toys and 40 garden items were sold.",
          "- Across 3 categories, 95 books and 120 toys were sold.");
}

static void a_most_or_a_least_must_be_so(void **state)
{
    (void)state;
    JUDGE(countries, per_country, "+ The USA has the most customers, and Chile the fewest.",
          "- Canada has the most customers, with 8.",
          "- The country with the fewest customers is Brazil.",
          "+ The USA and Canada have the most.", "- The USA and France have the most.",
          "+ Canada has the second highest count.", "+ The highest count is 13.",
          "- The highest count is 8.", "- Brazil has more customers than Canada.",
          "- Canada has twice as many.");
    JUDGE("country|n;France|5;Brazil|5;Chile|1", per_country, "- France has the most.",
          "+ France and Brazil have the most, 5 each.");
    JUDGE("country|n;France|5;Chile|1;...", per_country, "- France has the most.",
          "+ France has 5.");
    JUDGE("country|customers|invoices;USA|13|20;Canada|8|56", "Compare them",
          "+ Canada has the most invoices.", "- Canada has the most customers.",
          "+ The USA has 13 customers and 20 invoices.",
          "- The USA has 20 customers and 13 invoices.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_belongs_to_the_name_before_or_after_it),
        cmocka_unit_test(lists_share_a_number_or_take_one_each),
        cmocka_unit_test(a_later_sentence_keeps_or_changes_the_subject),
        cmocka_unit_test(labels_may_hold_digits_or_be_dates),
        cmocka_unit_test(the_row_count_and_the_question_are_no_rows_value),
        cmocka_unit_test(words_case_and_accents),
        cmocka_unit_test(captions_as_models_write_them),
        cmocka_unit_test(a_most_or_a_least_must_be_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
