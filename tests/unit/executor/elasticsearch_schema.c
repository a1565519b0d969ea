#include "executor/source/elasticsearch_schema.h"
#include <setjmp.h>

#include <cmocka.h>

static source_catalog read_catalog(const char *text)
{
    json_auto_t *reply = json_loads(text, 0, NULL);
    source_catalog catalog = {0};
    failure why;
    assert_true(elasticsearch_schema_read(reply, &catalog, &why));
    return catalog;
}

static void backing_indices_of_every_age_are_their_stream(void **state)
{
    (void)state;
    source_catalog catalog = read_catalog(
        "{\"fields\": {}, \"indices\": [\"partial-.ds-logs-2024.01.01-000001\","
        " \"partial-restored-shrink-ab12-.ds-logs-2024.02.01-000002\", \"restored-.kibana\","
        " \"downsample-1h-.ds-logs-2024.03.01-000003\", \"partial-refunds\"]}");
    assert_int_equal(catalog.tables.count, 2);
    assert_string_equal(catalog.tables.items[0].name, "logs");
    assert_string_equal(catalog.tables.items[1].name, "partial-refunds");
    catalog_release(&catalog);
}

static void a_field_is_left_out_where_it_is_nested(void **state)
{
    (void)state;
    source_catalog catalog = read_catalog(
        "{\"indices\": [\"a\", \"b\"], \"fields\": {\"blob\": {\"binary\": {}},"
        " \"item\": {\"nested\": {\"indices\": [\"a\"]}, \"object\": {\"indices\": [\"b\"]}},"
        " \"item.part.id\": {\"long\": {}}, \"tag\": {\"nested\": {}}, \"tag.x\": {\"long\": "
        "{}}}}");
    assert_int_equal(catalog.tables.items[0].columns.count, 0);
    assert_int_equal(catalog.tables.items[1].columns.count, 1);
    assert_string_equal(catalog.tables.items[1].columns.items[0].name, "item.part.id");
    catalog_release(&catalog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backing_indices_of_every_age_are_their_stream),
        cmocka_unit_test(a_field_is_left_out_where_it_is_nested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
