#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/shape.h"
#include <setjmp.h>

#include <cmocka.h>

typedef enum { DIET_MEAT, DIET_PLANTS, DIET_BOTH } diet;
static const char *const diet_names[] = {"meat", "plants", "both", NULL};

typedef struct {
    char *name;
    int64_t legs;
} pet;

static const shape_field pet_fields[] = {
    {"name", AS_TEXT(pet, name), .required = true, .max = 8},
    {"legs", AS_INTEGER(pet, legs), .fallback = 4, .max = 8},
};
static const shape pet_shape = {SHAPE_OF(pet, pet_fields)};

typedef struct {
    char code[4];
    bool open;
    double wait;
    int64_t visitors;
    diet eats;
    text_list keepers;
    LIST_OF(pet) pets;
    pet mascot;
    pet *newest;
    json_t *extra;
    failure *error;
} zoo;

static const shape_field zoo_fields[] = {
    {"code", AS_CHARS(zoo, code)},
    {"open", AS_FLAG(zoo, open), .fallback = true},
    {"wait", AS_SECONDS(zoo, wait)},
    {"visitors", AS_INTEGER(zoo, visitors), .fallback = -1, .when_default = DEFAULT_AS_NULL},
    {"eats", AS_CHOICE(zoo, eats, diet_names), .fallback = DIET_BOTH},
    {"keepers", AS_TEXTS(zoo, keepers), .max = 3, .when_default = DEFAULT_WRITTEN},
    {"pets", AS_STRUCTS(zoo, pets, pet_shape)},
    {"mascot", AS_STRUCT(zoo, mascot, pet_shape)},
    {"newest", AS_OPTIONAL(zoo, newest, pet_shape)},
    {"extra", AS_JSON(zoo, extra)},
    {"error", AS_FAILURE(zoo, error)},
};
static const shape zoo_shape = {SHAPE_OF(zoo, zoo_fields)};

/* Single quotes stand for double ones. */
static json_t *parse(const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    json_t *value = json_loads(copy, JSON_ALLOW_NUL, NULL);
    assert_non_null(value);
    return value;
}

static void assert_encodes_as(const zoo *value, const char *text)
{
    json_auto_t *expected = parse(text);
    json_auto_t *as_json = shape_to_json(&zoo_shape, value);
    assert_true(json_equal(as_json, expected));
    AUTO_BUFFER buffer packed = {0};
    shape_pack(&zoo_shape, value, &packed);
    failure why;
    json_auto_t *unpacked = unpack_document(packed.data, packed.size, &why);
    assert_true(json_equal(unpacked, expected));
}

static void every_type_survives_a_copy_and_both_encodings(void **state)
{
    (void)state;
    const char *text =
        "{'code': 'abc', 'open': false, 'wait': 0.5, 'visitors': 9007199254740993, 'eats': 'meat',"
        " 'keepers': ['a', 'b', 'c'], 'pets': [{'name': 'a'}, {'name': 'b', 'legs': 0},"
        " {'name': ''}], 'mascot': {'name': 'm'}, 'newest': {'name': 'n'}, 'extra': [1, {}],"
        " 'error': {'kind': 'invalid_sql', 'message': 'no', 'cause': 'unknown_table', 'name': 't',"
        " 'offset': 0}}";
    json_auto_t *document = parse(text);
    AUTO_BYTES bytes *packed = pack_document(document);
    zoo first;
    failure why;
    assert_true(shape_unpack(&zoo_shape, bytes_data(packed), bytes_size(packed), &first,
                             (shape_rules){0}, &why));
    zoo second;
    shape_copy(&zoo_shape, &second, &first);
    shape_release(&zoo_shape, &first);
    assert_int_equal(second.pets.items[0].legs, 4);
    assert_int_equal(second.error->cause, CAUSE_UNKNOWN_TABLE);
    assert_encodes_as(&second, text);
    shape_release(&zoo_shape, &second);
}

static void defaults_are_written_as_the_table_says_and_text_is_mended(void **state)
{
    (void)state;
    zoo value;
    shape_init(&zoo_shape, &value);
    assert_true(value.open);
    assert_encodes_as(&value, "{'visitors': null, 'keepers': [], 'mascot': {'name': null}}");
    text_list_add(&value.keepers, "a\xff");
    assert_encodes_as(&value,
                      "{'visitors': null, 'keepers': ['a\\ufffd'], 'mascot': {'name': null}}");
    shape_release(&zoo_shape, &value);
}

static void an_error_names_the_field(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[]", "the value must be a JSON object"},
        {"{'code': 'abcd'}", "\"code\" is longer than the limit of 3 bytes"},
        {"{'code': 'a\\u0000'}", "\"code\" must be text with no NUL in it"},
        {"{'open': 1}", "\"open\" must be true or false"},
        {"{'wait': 0}", "\"wait\" must be a number of seconds above 0"},
        {"{'visitors': -1}", "\"visitors\" must be a whole number, 0 or more"},
        {"{'eats': 'air'}", "\"eats\" must be meat, plants or both"},
        {"{'keepers': ['a', 1]}", "\"keepers\" must be a list of strings"},
        {"{'keepers': ['', '', '', '']}", "\"keepers\" is longer than the limit of 3 items"},
        {"{'pets': [{'name': 'a'}, {}]}", "\"pets[1].name\" is missing"},
        {"{'pets': [null]}", "\"pets[0]\" must be a JSON object"},
        {"{'keepers': ['a'], 'newest': {'name': 'a', 'legs': 9}}",
         "\"newest.legs\" must be a whole number from 0 to 8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_auto_t *document = parse(cases[i][0]);
        zoo value;
        failure why;
        assert_false(shape_decode(&zoo_shape, document, &value, (shape_rules){0}, &why));
        assert_string_equal(why.message, cases[i][1]);
        assert_int_equal(why.cause, CAUSE_INVALID_FIELD);
    }
}

static void an_unknown_field_warns_with_the_nearest_name(void **state)
{
    (void)state;
    json_auto_t *document = parse("{'pets': [{'name': 'a', 'lges': 2}], 'zzz': 1, 'gone': null}");
    json_auto_t *warnings = json_array();
    zoo value;
    failure why;
    shape_rules rules = {.warnings = warnings, .name = "zoo"};
    assert_true(shape_decode(&zoo_shape, document, &value, rules, &why));
    assert_int_equal(json_array_size(warnings), 2);
    assert_string_equal(
        field_text(json_array_get(warnings, 0), "message"),
        "the field \"zoo.pets[0].lges\" is unknown and has no effect; did you mean \"legs\"?");
    assert_string_equal(field_text(json_array_get(warnings, 1), "message"),
                        "the field \"zoo.zzz\" is unknown and has no effect");
    shape_release(&zoo_shape, &value);
}

static void lenient_decoding_keeps_all_that_it_can_read(void **state)
{
    (void)state;
    json_auto_t *document =
        parse("{'code': 'abcd', 'open': 'no', 'eats': 'air', 'keepers': ['a', 1, 'b', 'c', 'd'],"
              " 'pets': [3, {'legs': 99}], 'newest': 1}");
    zoo value;
    assert_true(shape_decode(&zoo_shape, document, &value, (shape_rules){.lenient = true}, NULL));
    assert_encodes_as(&value, "{'visitors': null, 'keepers': ['a', 'b', 'c', 'd'],"
                              " 'pets': [{'name': null, 'legs': 99}], 'mascot': {'name': null}}");
    shape_release(&zoo_shape, &value);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_survives_a_copy_and_both_encodings),
        cmocka_unit_test(defaults_are_written_as_the_table_says_and_text_is_mended),
        cmocka_unit_test(an_error_names_the_field),
        cmocka_unit_test(an_unknown_field_warns_with_the_nearest_name),
        cmocka_unit_test(lenient_decoding_keeps_all_that_it_can_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
