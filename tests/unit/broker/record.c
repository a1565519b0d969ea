/* format_1.json has records that version 0.1.0 stored, each with the view that it gave. */
#include "broker/runs/logic/format_1.h"
#include "proto/pack.h"
#include "tests/unit/broker/run_support.h"

static json_t *released;

static run *read_record(const json_t *stored)
{
    AUTO_BYTES bytes *record = pack_document(stored);
    return run_from_record(record, &config);
}

static run *released_run(const char *name)
{
    run *read = read_record(field(field(released, name), "record"));
    assert_non_null(read);
    return read;
}

static void finished_runs_look_as_they_did(void **state)
{
    (void)state;
    size_t compared = 0;
    const char *name;
    json_t *each;
    json_object_foreach (released, name, each) {
        AUTO_RUN run *migrated = released_run(name);
        assert_survives_storing(migrated);
        if (!migrated->finished)
            continue;
        json_auto_t *view = run_view(migrated, &config);
        assert_json(view, field(each, "view"));
        compared++;
    }
    assert_true(compared >= 8);
}

static void assert_goes_on_at(const char *name, size_t candidate_number, size_t item,
                              step_kind kind)
{
    AUTO_RUN run *migrated = released_run(name);
    run_recover(migrated);
    run_advance(migrated, NOW);
    const step *open = run_first_open_step(migrated);
    assert_int_equal(open->kind, kind);
    assert_ptr_equal(open, run_step(migrated, format_1_step(migrated, candidate_number, item)));
}

static void unfinished_runs_go_on_at_the_step_that_a_worker_names(void **state)
{
    (void)state;
    assert_goes_on_at("planning", 0, 0, STEP_PLAN);
    assert_goes_on_at("repairing", 1, 0, STEP_REPAIR);
    assert_goes_on_at("captioning", 0, 4, STEP_CAPTION);
    assert_goes_on_at("computing", 0, 6, STEP_PYTHON);
}

static json_t *in_format_2(const char *name)
{
    AUTO_RUN run *migrated = released_run(name);
    AUTO_BYTES bytes *record = run_to_record(migrated);
    failure why;
    return unpack_document(bytes_data(record), bytes_size(record), &why);
}

static void a_newer_format_is_not_read(void **state)
{
    (void)state;
    json_auto_t *stored = in_format_2("query");
    assert_int_equal(field_integer(stored, "v", 0), 2);
    field_set_integer(stored, "v", 3);
    assert_null(read_record(stored));
}

static void a_run_needs_its_database_and_cannot_outlast_its_stop(void **state)
{
    (void)state;
    json_auto_t *stopped = in_format_2("captioning");
    json_object_set_new(stopped, "stop", parse("{'kind': 'cancelled', 'message': 'stopped'}"));
    assert_null(read_record(stopped));
    json_auto_t *nowhere = in_format_2("computing");
    json_object_del(field(nowhere, "request"), "db");
    assert_null(read_record(nowhere));
}

/* Whatever reads back must be safe to show and to move on. */
static void use_if_readable(const json_t *stored)
{
    AUTO_RUN run *read = read_record(stored);
    if (!read)
        return;
    json_decref(run_view(read, &config));
    if (read->finished)
        run_reopen(read);
    run_recover(read);
    run_advance(read, NOW);
}

static void damage_each_field(json_t *stored, json_t *damaged_step)
{
    static const char *const names[] = {"kind",  "candidate", "block", "inputs",
                                        "state", "result",    "repair"};
    json_auto_t *values =
        parse("[null, -1, 1, 99, 'success', 'failed', 'ready', 'running', 'skipped', "
              "'caption', 'check', 'query', 'repair', {}, [{'step': 2, 'output': 5}]]");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_auto_t *right = json_incref(field(damaged_step, names[i]));
        for (size_t value = 0; value < json_array_size(values); value++) {
            field_set(damaged_step, names[i], json_array_get(values, value));
            use_if_readable(stored);
        }
        field_set(damaged_step, names[i], right);
    }
}

static void a_damaged_record_never_stops_the_broker(void **state)
{
    (void)state;
    static const char *const names[] = {"repaired", "computing", "captioning"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_auto_t *stored = in_format_2(names[i]);
        size_t index;
        json_t *each;
        json_array_foreach (field(stored, "steps"), index, each)
            damage_each_field(stored, each);
    }
}

int main(void)
{
    released = json_load_file("tests/unit/broker/format_1.json", 0, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finished_runs_look_as_they_did),
        cmocka_unit_test(unfinished_runs_go_on_at_the_step_that_a_worker_names),
        cmocka_unit_test(a_newer_format_is_not_read),
        cmocka_unit_test(a_run_needs_its_database_and_cannot_outlast_its_stop),
        cmocka_unit_test(a_damaged_record_never_stops_the_broker),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(released);
    return failures;
}
