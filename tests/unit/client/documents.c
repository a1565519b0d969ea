/* Notes and sources, as a broker of any version may send them. */
#include "client/notes.h"
#include "client/sources.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* JSON with ' for its quotes. */
static json_t *parse(const char *text)
{
    AUTO_FREE char *quoted = text_copy(text);
    for (char *quote = quoted; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *value = json_loads(quoted, 0, NULL);
    assert_non_null(value);
    return value;
}

static message *reply_with(const char *document)
{
    json_auto_t *value = parse(document);
    AUTO_BYTES bytes *packed = pack_document(value);
    message *reply = message_new("reply");
    message_add_part(reply, packed);
    return reply;
}

static void editing_notes_keeps_what_is_unknown(void **state)
{
    (void)state;
    AUTO_MESSAGE message *got =
        reply_with("{'metrics': [1], 'hints': [{'text': 'a', 'weight': 2}, 7, {'text': 'b'}], "
                   "'descriptions': {'t': {'text': 'old', 'owner': 'x'}}}");
    failure why;
    AUTO_NOTES source_notes notes = {0};
    assert_true(notes_from_reply(got, &notes, &why));
    json_auto_t *items = parse("[{'text': 'c'}]");
    json_auto_t *drafts = parse("{'t': {'text': 'new'}}");
    assert_int_equal(notes_add(&notes, NOTES_HINTS, items), 1);
    assert_int_equal(notes_remove(&notes, NOTES_HINTS, "3"), 1);
    assert_int_equal(notes_remove(&notes, NOTES_HINTS, "0"), 0);
    notes_describe(&notes, drafts);
    assert_string_equal(notes.hints.items[1].text, "c");

    AUTO_MESSAGE message *put = notes_put_request("shop", got, &notes);
    const bytes *packed = message_part(put, 0);
    json_auto_t *written = unpack_document(bytes_data(packed), bytes_size(packed), &why);
    json_auto_t *expected = parse("{'v': 1, 'metrics': [1], 'hints': [{'text': 'a', 'weight': 2}, "
                                  "7, {'text': 'c'}], 'glossary': [], 'examples': [], 'questions': "
                                  "[], 'descriptions': {'t': {'text': 'new', 'owner': 'x'}}}");
    assert_true(json_equal(written, expected));
}

static void notes_of_a_newer_version_are_not_edited(void **state)
{
    (void)state;
    AUTO_MESSAGE message *got = reply_with("{'v': 2}");
    failure why;
    source_notes notes;
    assert_false(notes_from_reply(got, &notes, &why));
    assert_non_null(strstr(why.message, "newer askq"));
}

static void an_unknown_privacy_shows_the_least(void **state)
{
    (void)state;
    AUTO_MESSAGE message *reply =
        message_with("reply", parse("{'sources': [{'options': {}}, {'options': {'privacy': "
                                    "'samples'}}, {'options': {'privacy': 'aggregates'}}]}"));
    AUTO_SOURCES source_list sources = sources_of_reply(reply);
    assert_int_equal(sources.items[0].options.privacy, PRIVACY_LEVEL_RESULTS);
    assert_int_equal(sources.items[1].options.privacy, PRIVACY_LEVEL_SAMPLES);
    assert_int_equal(sources.items[2].options.privacy, PRIVACY_LEVEL_SCHEMA);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(editing_notes_keeps_what_is_unknown),
        cmocka_unit_test(notes_of_a_newer_version_are_not_edited),
        cmocka_unit_test(an_unknown_privacy_shows_the_least),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
