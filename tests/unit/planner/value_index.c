/* Finding the stored values that a question names. */
#include "planner/context/value_index.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/secrets.h"
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static source_catalog catalog;
static value_index *values;

static int build(void **state)
{
    (void)state;
    AUTO_BUFFER buffer lines = {0};
    buffer_append_text(
        &lines, "B.L.T. Freight, Inc.\nMüller Großhandel GmbH\nØrsted Vind\nMcTavish's Bakery\n"
                "Harrow & Finch Intl Ltd\nO'Dwyer BioLabs\nQuillon Hydr. Supply\n"
                "Okafor, Ngozi A.\nTotal SA\nPrice\nLast Month Records\nSt. Kilda Marine\n");
    for (int i = 0; i < 3000; i++)
        buffer_printf(&lines, "Firm%c%c%c %s Ltd\n", 'a' + i % 26, 'a' + i / 26 % 26, 'a' + i / 676,
                      i % 2 ? "Freight" : "Marine");
    json_auto_t *document = json_pack(
        "{s[{sss[{ss}{sss[sss]}{sss[{s[s]s[s]}]}{sss[s]}]}]s[{ssssss}{ssssss}]}", "tables", "name",
        "vendors", "columns", "name", "name", "name", "country", "samples", "USA", "US",
        "Côte d'Ivoire", "name", "attrs", "paths", "keys", "sector", "values", "life_sciences",
        "name", "password", "samples", "opensesame", "names", "table", "vendors", "column", "name",
        "lines", lines.data, "table", "vendors", "column", "hidden", "lines", "Zanzibar Spice\n");
    failure why;
    assert_true(catalog_decode(document, &catalog, &why));
    secrets_scrub(&catalog);
    values = value_index_new(&catalog);
    return 0;
}

static int destroy(void **state)
{
    (void)state;
    value_index_destroy(&values);
    catalog_release(&catalog);
    return 0;
}

/* A partial match has ~ before it. */
static void expect(const char *question, const char *expected)
{
    value_matches found = {0};
    value_index_match(values, question, &found);
    AUTO_BUFFER buffer said = {0};
    for (size_t i = 0; i < found.count; i++)
        buffer_printf(&said, "%s%s%s", i > 0 ? "|" : "", found.items[i].is_partial ? "~" : "",
                      found.items[i].value);
    assert_string_equal(buffer_text(&said), expected);
}

static void spelling_does_not_matter(void **state)
{
    (void)state;
    expect("What do we owe blt freight?", "B.L.T. Freight, Inc.");
    expect("And B. L. T. Freight Incorporated?", "B.L.T. Freight, Inc.");
    expect("orders of muller grosshandel", "Müller Großhandel GmbH");
    expect("orders of Mueller Grosshandel", "Müller Großhandel GmbH");
    expect("orsted vind", "Ørsted Vind");
    expect("Harrow and Finch International's bills", "Harrow & Finch Intl Ltd");
    expect("Who is ODwyer Bio Labs?", "O'Dwyer BioLabs");
    expect("saint kilda marine", "St. Kilda Marine");
    expect("vendors in the U.S.A. or cote d’ivoire", "Côte d'Ivoire|USA");
    expect("life sciences vendors", "life_sciences");
}

static void rare_words_find_a_name(void **state)
{
    (void)state;
    expect("What did Quillon Hydraulics send?", "~Quillon Hydr. Supply");
    expect("Calls with ngozi okafor", "~Okafor, Ngozi A.");
    expect("What did Finch send?", "~Harrow & Finch Intl Ltd");
    expect("Bread from McTavishs", "~McTavish's Bakery");
    expect("invoices from quillon", "~Quillon Hydr. Supply");
}

static void ordinary_words_find_nothing(void **state)
{
    (void)state;
    expect("Total price of freight last month, by Marine vendor", "");
    expect("Give us a list of supply records", "");
    expect("", "");
    expect("US vendors", "US");
    expect("vendors in the us", "US");
    expect("What did Total pay Price?", "Total SA|Price");
}

static void what_is_hidden_or_secret_is_not_found(void **state)
{
    (void)state;
    expect("Zanzibar Spice opensesame", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spelling_does_not_matter),
        cmocka_unit_test(rare_words_find_a_name),
        cmocka_unit_test(ordinary_words_find_nothing),
        cmocka_unit_test(what_is_hidden_or_secret_is_not_found),
    };
    return cmocka_run_group_tests(tests, build, destroy);
}
