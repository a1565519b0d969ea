/* Terms and tables are found by a question's words in whatever form it has them. */
#include "common/memory.h"
#include "planner/context/glossary.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char notes_text[] =
    "{\"v\": 1, \"glossary\": ["
    "{\"term\": \"active customer\", \"meaning\": \"One with live subscriptions.\"},"
    "{\"term\": \"live subscription\", \"meaning\": \"Paid for by an active customer.\"},"
    "{\"term\": \"SLA breach\", \"meaning\": \"A slow reply.\", \"synonyms\": [\"late answer\"]},"
    "{\"term\": \"MRR\", \"meaning\": \"Monthly recurring revenue, in dollars.\"},"
    "{\"term\": \"ARR\", \"meaning\": \"Twelve times MRR.\"},"
    "{\"term\": \"net promoter score\", \"meaning\": \"From surveys.\"},"
    "{\"term\": \"list price\", \"meaning\": \"Before discounts.\"},"
    "{\"term\": \"churned account\", \"meaning\": \"One that has left.\"},"
    "{\"term\": \"крупный заказ\", \"meaning\": \"Дороже ста.\"},"
    "{\"meaning\": \"Of nothing.\"}, {\"term\": \"?\"}]}";

/* The terms, with a question mark after one that is not sure. The caller frees it. */
static char *terms_in(const char *question)
{
    json_auto_t *document = json_loads(notes_text, 0, NULL);
    source_notes notes;
    failure why;
    assert_true(notes_decode(document, &notes, &why));
    table_index *names = table_index_new(1);
    table_index_add(names, 0, PLACE_TABLE_NAME, "accounts");
    table_index_add(names, 0, PLACE_COLUMN_NAME, "customer_price");
    glossary *terms = glossary_new(&notes);
    found_terms found = glossary_find(terms, question, names);
    buffer out = {0};
    for (size_t i = 0; i < found.count; i++)
        buffer_printf(&out, "%s%s%s", i > 0 ? ", " : "", found.items[i].term->term,
                      found.items[i].is_sure ? "" : "?");
    glossary_destroy(&terms);
    table_index_destroy(&names);
    notes_release(&notes);
    return buffer_take(&out);
}

static void finds_terms(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"How many of our customers are active?", "active customer, live subscription"},
        {"Which tickets breached the SLA?", "SLA breach"},
        {"Who answered late?", "SLA breach"},
        {"What is our ARR?", "ARR, MRR"},
        {"Show monthly recurring revenue", "MRR"},
        {"What is our NPS?", "net promoter score"},
        {"Who churned?", "churned account?"},
        {"Сколько крупных заказов?", "крупный заказ"},
        {"What is the price for each customer's account?", ""},
        {"Which carriers are arriving?", ""},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *found = terms_in(cases[i][0]);
        assert_string_equal(found, cases[i][1]);
    }
}

static bool finds(const char *word, const char *name)
{
    table_index *index = table_index_new(1);
    table_index_add(index, 0, PLACE_TABLE_NAME, name);
    bool is_found = table_index_find(index, word, false)->count > 0;
    table_index_destroy(&index);
    return is_found;
}

static void finds_words_inside_names_and_by_abbreviation(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"tickers", "acctticker"}, {"customer", "dimcustomer"}, {"countries", "countrylanguage"},
        {"airlines", "airline"},   {"accounts", "acct"},        {"departments", "DEPT"},
        {"people", "person"},      {"quantity", "order_qty"},   {"cars", "carsdata"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!finds(cases[i][0], cases[i][1]))
            fail_msg("%s does not find %s", cases[i][0], cases[i][1]);
}

static void passes_over_chance_likenesses(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"age", "managers"}, {"car", "cards"}, {"produced", "products"}, {"art", "departments"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (finds(cases[i][0], cases[i][1]))
            fail_msg("%s finds %s", cases[i][0], cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_terms),
        cmocka_unit_test(finds_words_inside_names_and_by_abbreviation),
        cmocka_unit_test(passes_over_chance_likenesses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
