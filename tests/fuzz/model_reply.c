/* Whatever a model writes gives a checked plan or a reason, and its words can be searched for. */
#include "common/memory.h"
#include "common/text.h"
#include "planner/caption/reply.h"
#include "planner/caption/rule.h"
#include "planner/context/words.h"
#include "planner/privacy.h"
#include "planner/reply/reply.h"
#include "proto/plan.h"
#include <assert.h>
#include <string.h>

static void read_as_plan(const char *text, const char *dialect_name)
{
    step_result *result = step_result_decode(NULL);
    failure why = {0};
    if (reply_read_plan(text, dialect_find(dialect_name), result, &why))
        assert(plan_check(result->plan, &why));
    else
        assert(why.kind[0] && why.message[0]);
    step_result_destroy(&result);
}

static void read_as_caption(const char *text)
{
    table_builder *builder = table_builder_new(2);
    table_builder_set_column(builder, 0, "name", COLUMN_TEXT);
    table_builder_set_column(builder, 1, "n", COLUMN_INTEGER);
    const char *const names[] = {"A", "2024-03-09", text};
    for (size_t row = 0; row < COUNT_OF(names); row++) {
        table_builder_add(builder,
                          (cell){CELL_TEXT, .text = names[row], .size = strlen(names[row])});
        table_builder_add(builder, (cell){CELL_INTEGER, .integer = (int64_t)row});
    }
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, false);
    failure why;
    AUTO_TABLE table *answer = table_open(encoded, &why);
    AUTO_FREE char *caption = caption_from_reply(text, answer, "How many?");
    assert(!caption || text_is_utf8(caption, strlen(caption)));
    AUTO_FREE char *by_rule = caption_by_rule(answer, text);
    assert(!by_rule || text_is_utf8(by_rule, strlen(by_rule)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER buffer mended = {0};
    text_append_utf8(&mended, (const char *)data, size);
    /* An exact copy, so that a read past the end is caught. */
    AUTO_FREE char *text = text_copy(buffer_text(&mended));
    read_as_plan(text, "postgres");
    read_as_plan(text, "kql");
    read_as_caption(text);

    AUTO_FREE char *words = words_split_names(text);
    assert(!strchr(words, '"') && !strstr(words, "  "));
    AUTO_BUFFER buffer masked = {0};
    privacy_append_masked_query(&masked, text, "known");
    failure error;
    fail(&error, size % 2 ? KIND_INVALID_SQL : KIND_SANDBOX_FAILED, "%s", text);
    failure_explain(&error, CAUSE_SYNTAX, text);
    privacy_append_error(&masked, PRIVACY_LEVEL_SCHEMA, &error, dialect_find("postgres"), "known");
    return 0;
}
