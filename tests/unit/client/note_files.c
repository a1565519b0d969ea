/* Notes as people save them, and as dbt keeps them. */
#include "client/knowledge/dbt.h"
#include "client/knowledge/fit.h"
#include "client/knowledge/note_file.h"
#include "common/json.h"
#include "common/text.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* JSON with ' for its quotes, and ` for an apostrophe. */
static json_t *parse(const char *text)
{
    AUTO_FREE char *quoted = text_copy(text);
    for (char *at = quoted; *(at += strcspn(at, "'`")); at++)
        *at = *at == '`' ? '\'' : '"';
    json_t *value = json_loads(quoted, 0, NULL);
    assert_non_null(value);
    return value;
}

static void assert_json(const json_t *got, const char *expected)
{
    json_auto_t *wanted = parse(expected);
    AUTO_BUFFER buffer text = {0};
    json_append(&text, got);
    if (!json_equal(got, wanted))
        fail_msg("got %s", buffer_text(&text));
}

/* Returns how many columns were not understood. */
static size_t assert_notes(note_list list, const char *name, const char *text, const char *expected)
{
    AUTO_BUFFER buffer content = {0};
    buffer_append_text(&content, text);
    failure why;
    json_auto_t *warnings = json_array();
    json_auto_t *records = note_file_records(list, name, &content, warnings, &why);
    json_auto_t *notes = json_array();
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record)
        assert_int_equal(json_array_append_new(notes, note_from_record(list, record, &why)), 0);
    assert_json(notes, expected);
    return json_array_size(warnings);
}

static void a_table_of_hints_is_found_in_any_file(void **state)
{
    (void)state;
    static const char *const files[][2] = {
        {"h.txt", "text\ttable\ttriggers\nRevenue is net\torders\trevenue\n"},
        {"h.csv", "```csv\ntext,table,triggers\nRevenue is net,orders,revenue\n```\n"},
        {"h.csv", "Hint,Table name,Trigger words\r\nRevenue is net,orders,revenue\r\n"},
        {"-", "Our hints\n\nhint;table_name;trigger\nRevenue is net;orders;revenue"},
        {"h.md", "# Hints\n\n| Hint | Table | Triggers |\n|---|:--|---|\n| Revenue is net | orders "
                 "| revenue |\n"},
        {"h.json", "{\"hints\": [{\"table\": \"orders\", \"triggers\": [\"revenue\"], \"text\": "
                   "\"Revenue is net\"}]}"},
    };
    const char *hint = "[{'text': 'Revenue is net', 'table': 'orders', 'triggers': ['revenue']}]";
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_int_equal(assert_notes(NOTES_HINTS, files[i][0], files[i][1], hint), 0);
    assert_int_equal(assert_notes(NOTES_HINTS, "h.csv",
                                  "text,table,triggers,owner\nRevenue is net,orders,revenue,x",
                                  hint),
                     1);
}

static void markdown_leaves_only_its_text(void **state)
{
    (void)state;
    assert_notes(NOTES_QUESTIONS, "q.txt",
                 "# Ask\r\n\r\n- How many\r\n  orders?\r\n---\r\nMore\r\n====\r\n12) #1 "
                 "seller?\r\n-5 or less?\r\n  Text, or table?",
                 "['How many orders?', '#1 seller?', '-5 or less?', 'Text, or table?']");
    assert_notes(NOTES_QUESTIONS, "q.txt", "Questions\nWho, and why?\n", "['Who, and why?']");
}

static void a_glossary_may_be_a_list_or_an_object(void **state)
{
    (void)state;
    static const char *const files[][2] = {
        {"g.txt", "- ARR: a = b\n1. _id_x: c\n"},
        {"g.txt", "* **ARR**: a = b\n* `_id_x` — c\n"},
        {"g.txt", "**ARR:** a = b\n_id_x - c\n"},
        {"g.json", "{\"ARR\": \"a = b\", \"_id_x\": {\"definition\": \"c\"}}"},
        {"g.json", "{\"glossary\": {\"ARR\": \"a = b\", \"_id_x\": \"c\"}}"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_notes(NOTES_GLOSSARY, files[i][0], files[i][1],
                     "[{'term': 'ARR', 'meaning': 'a = b'}, {'term': '_id_x', 'meaning': 'c'}]");
    assert_notes(NOTES_GLOSSARY, "g.json", "{\"origin\": \"a\"}",
                 "[{'term': 'origin', 'meaning': 'a'}]");
}

static source_catalog shop(void)
{
    json_auto_t *document = parse(
        "{'dialect': 'postgres', 'tables': [{'name': 'orders', 'columns': [{'name': 'total'}]}, "
        "{'name': 'marts.people'}, {'name': 'a.logs'}, {'name': 'b.logs'}]}");
    source_catalog catalog;
    failure why;
    assert_true(catalog_decode(document, &catalog, &why));
    return catalog;
}

static void names_are_fitted_to_the_catalog(void **state)
{
    (void)state;
    source_catalog catalog = shop();
    failure why;
    assert_string_equal(fit_find_table(&catalog, "PEOPLE", &why)->name, "marts.people");
    assert_null(fit_find_table(&catalog, "logs", &why));
    assert_null(fit_find_table(&catalog, "order", &why));
    assert_string_equal(why.message, "there is no table \"order\"; did you mean \"orders\"?");
    json_auto_t *item = parse("{'table': 'public.Orders.TOTAL', 'text': 'x'}");
    text_list none = {0};
    assert_true(fit_note(&catalog, NOTES_DESCRIPTIONS, item, &none, &why));
    assert_json(item, "{'table': 'orders', 'column': 'total', 'text': 'x'}");
    catalog_release(&catalog);
}

static json_t *read_manifest(const char *text)
{
    source_catalog catalog = shop();
    json_auto_t *manifest = parse(text);
    json_auto_t *skipped = json_array();
    json_t *lists = dbt_read(manifest, &catalog, skipped);
    catalog_release(&catalog);
    return lists;
}

static void a_source_does_not_take_a_models_table(void **state)
{
    (void)state;
    json_auto_t *lists = read_manifest(
        "{'nodes': {'s': {'resource_type': 'seed', 'schema': 'raw', 'name': 'orders', "
        "'description': 'Raw'},"
        " 'm': {'resource_type': 'model', 'schema': 'dev', 'name': 'o', 'alias': 'orders', "
        "'description': 'Clean'},"
        " 't': {'resource_type': 'test', 'attached_node': 'm', 'column_name': 'total', 'config': "
        "{'where': 'x'},"
        "       'test_metadata': {'name': 'accepted_values', 'kwargs': {'values': [1]}}}}}");
    assert_json(lists,
                "{'owner_descriptions': [{'table': 'orders', 'column': '', 'text': 'Clean'}]}");
}

#define WHERE(dimension)                                                                           \
    "'filter': {'where_filters': [{'where_sql_template': '{{ Dimension(`" dimension "`) }} > "     \
    "9'}]}"

static void a_metric_has_sql_only_when_that_is_exact(void **state)
{
    (void)state;
    json_auto_t *lists = read_manifest(
        "{'semantic_models': [{'name': 'o', 'node_relation': {'alias': 'orders'},"
        "  'entities': [{'name': 'sale', 'type': 'primary'}, {'name': 'buyer', 'type': 'foreign'}],"
        "  'dimensions': [{'name': 'size', 'expr': 'a + b'}], 'measures': [{'name': 'total', "
        "'agg': 'sum'},"
        "  {'name': 'stock', 'agg': 'sum', 'non_additive_dimension': {}}]}], 'metrics': ["
        " {'name': 'old', 'type': 'simple', 'type_params': {'measure': {'name': 'total'}}},"
        " {'name': 'new', 'type': 'simple', 'type_params': {'expr': '1', "
        "'metric_aggregation_params': {'semantic_model': 'o', 'agg': 'sum'}}},"
        " {'name': 'mean', 'type': 'ratio', 'type_params': {'numerator': {'name': 'old', " WHERE(
            "sale__size") "}, 'denominator': 'new'}},"
                          " {'name': 'd', 'type': 'derived', 'type_params': {'expr': 'x / new', "
                          "'metrics': [{'name': 'old', 'alias': 'x'}, {'name': 'new'}]}},"
                          " {'name': 'joined', 'type': 'simple', 'type_params': {'measure': "
                          "'total'}, " WHERE(
                              "buyer__size") "},"
                                             " {'name': 'stock', 'type': 'simple', 'type_params': "
                                             "{'measure': 'stock'}},"
                                             " {'name': 'lag', 'type': 'derived', 'type_params': "
                                             "{'expr': 'old', 'metrics': [{'name': 'old', "
                                             "'offset_window': {}}]}},"
                                             " {'name': 'loop', 'type': 'derived', 'type_params': "
                                             "{'expr': 'loop + loop', 'metrics': ['loop']}}]}");
    json_auto_t *expressions = json_array();
    size_t index;
    json_t *term;
    json_array_foreach (field(lists, "glossary"), index, term)
        json_array_append_new(expressions, json_string(field_text_or(term, "sql", "")));
    assert_json(expressions, "['SUM(total)', 'COUNT(1)', '(1.0 * SUM(CASE WHEN (a + b) > 9 THEN "
                             "total END) / NULLIF(COUNT(1), 0))',"
                             " '((1.0 * SUM(total)) / (1.0 * COUNT(1)))', '', '', '', '']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_of_hints_is_found_in_any_file),
        cmocka_unit_test(markdown_leaves_only_its_text),
        cmocka_unit_test(a_glossary_may_be_a_list_or_an_object),
        cmocka_unit_test(names_are_fitted_to_the_catalog),
        cmocka_unit_test(a_source_does_not_take_a_models_table),
        cmocka_unit_test(a_metric_has_sql_only_when_that_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
