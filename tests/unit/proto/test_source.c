/* A source's options, dialect, catalog and notes. */
#include "common/json.h"
#include "proto/catalog.h"
#include "proto/dialect.h"
#include "proto/notes.h"
#include "proto/source.h"
#include <setjmp.h>

#include <cmocka.h>

static void an_unknown_option_is_refused_when_sent(void **state)
{
    (void)state;
    json_auto_t *changes = json_pack("{s:[s]}", "denny", "hr");
    source_options options;
    failure why;
    assert_false(source_options_change(NULL, changes, &options, NULL, &why));
    assert_string_equal(why.message, "the option \"denny\" is unknown; did you mean \"deny\"?");
    assert_string_equal(why.name, "denny");
}

static void a_stored_unknown_option_warns_until_it_is_removed(void **state)
{
    (void)state;
    json_auto_t *old =
        json_pack("{s:[s], s:s, s:i}", "denny", "hr", "immutable", "yes", "max_timeout", 2);
    source_options stored;
    shape_decode(&source_options_shape, old, &stored, (shape_rules){.lenient = true}, NULL);

    json_auto_t *resent = json_deep_copy(old);
    field_set_text(resent, "privacy", "schema");
    json_auto_t *warnings = json_array();
    source_options changed;
    failure why;
    assert_true(source_options_change(&stored, resent, &changed, warnings, &why));
    assert_int_equal(json_array_size(warnings), 1);
    assert_int_equal(changed.privacy, PRIVACY_LEVEL_SCHEMA);
    assert_true(changed.max_timeout == 2 && !changed.immutable);
    json_auto_t *encoded = shape_to_json(&source_options_shape, &changed);
    assert_true(json_equal(encoded, resent));
    shape_release(&source_options_shape, &changed);

    json_auto_t *removal = json_pack("{s:n}", "denny");
    assert_true(source_options_change(&stored, removal, &changed, warnings, &why));
    assert_int_equal(json_array_size(warnings), 1);
    assert_null(json_object_get(changed.given, "denny"));
    shape_release(&source_options_shape, &changed);
    shape_release(&source_options_shape, &stored);
}

static void a_target_gives_its_dialect(void **state)
{
    (void)state;
    failure why;
    assert_string_equal(dialect_of_target("/data/a://b.db", &why)->name, "sqlite");
    assert_string_equal(dialect_of_target("postgresql://host/db", &why)->name, "postgres");
    assert_null(dialect_of_target("oracle://user:secret@host", &why));
    assert_string_equal(why.message, "a source is a path or a postgres://, mysql://, kusto:// or "
                                     "elasticsearch:// URL");
    assert_true(dialect_or_sql("oracle")->is_sql);
}

static void a_stored_catalog_comes_back_whole(void **state)
{
    (void)state;
    json_auto_t *stored = json_loads(
        "{\"v\": 1, \"dialect\": \"postgres\", \"server_version\": null, \"timezone\": \"UTC\","
        " \"tables\": [{\"name\": \"a\", \"sql_name\": \"a\", \"kind\": \"table\","
        " \"comment\": null, \"row_count\": null, \"primary_key\": [\"id\"], \"columns\":"
        " [{\"name\": \"id\", \"sql_name\": \"id\", \"type\": \"integer\", \"nullable\": true,"
        " \"comment\": null, \"null_count\": 0, \"distinct_count\": null, \"samples\": [\"1\"],"
        " \"values\": [], \"enum\": []}], \"foreign_keys\": [{\"columns\": [\"id\"],"
        " \"table\": \"b\", \"references\": [\"id\"]}]}], \"guard\": {\"x\": 1}}",
        0, NULL);
    source_catalog catalog;
    failure why;
    assert_true(catalog_decode(stored, &catalog, &why));
    const catalog_column *column = catalog_find_column(catalog_find_table(&catalog, "a"), "id");
    assert_true(column->null_count == 0 && column->distinct_count == COUNT_UNKNOWN);
    json_auto_t *encoded = shape_to_json(&source_catalog_shape, &catalog);
    assert_true(json_equal(encoded, stored));
    catalog_release(&catalog);

    field_set_integer(stored, "v", CATALOG_VERSION + 1);
    assert_false(catalog_decode(stored, &catalog, &why));
    json_t *guard = NULL;
    assert_false(catalog_decode_guard(stored, &guard, &why));
}

static void notes_keep_what_another_client_wrote(void **state)
{
    (void)state;
    json_auto_t *stored =
        json_pack("{s:[i, {s:s, s:s}], s:{s:{s:{s:s}}}, s:b}", "hints", 7, "text", "in cents", "by",
                  "me", "descriptions", "orders", "columns", "total", "with tax", "mine", 1);
    source_notes notes;
    failure why;
    assert_true(notes_decode(stored, &notes, &why));
    assert_int_equal(notes.hints.count, 1);
    assert_string_equal(notes.hints.items[0].text, "in cents");
    assert_string_equal(notes_description(&notes, "orders", "total"), "with tax");
    assert_null(notes_description(&notes, "orders", NULL));
    json_auto_t *encoded = shape_to_json(&source_notes_shape, &notes);
    assert_true(json_equal(encoded, stored));
    notes_release(&notes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_option_is_refused_when_sent),
        cmocka_unit_test(a_stored_unknown_option_warns_until_it_is_removed),
        cmocka_unit_test(a_target_gives_its_dialect),
        cmocka_unit_test(a_stored_catalog_comes_back_whole),
        cmocka_unit_test(notes_keep_what_another_client_wrote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
