/* A reply becomes a caption of two sentences, whose numbers may be written in many ways. */
#include "common/memory.h"
#include "planner/caption/reply.h"
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static char *caption_of(const char *reply)
{
    table_builder *builder = table_builder_new(3);
    table_builder_set_column(builder, 0, "day", COLUMN_DATE);
    table_builder_set_column(builder, 1, "total", COLUMN_DECIMAL);
    table_builder_set_column(builder, 2, "share", COLUMN_FLOAT);
    table_builder_add(builder, (cell){CELL_TEXT, .text = "2024-03-09", .size = 10});
    table_builder_add(builder, (cell){CELL_TEXT, .text = "-1234567.891", .size = 12});
    table_builder_add(builder, (cell){CELL_FLOAT, .real = 0.256});
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, false);
    failure why;
    AUTO_TABLE table *answer = table_open(encoded, &why);
    return caption_from_reply(reply, answer, "Which is the worst of the last five days?");
}

static void keeps_numbers_however_they_are_written(void **state)
{
    (void)state;
    static const char *const kept[] = {
        "It lost 1,234,567.89.",
        "Perte de 1\u202F234\u202F567,9 euros.",
        "Убыток 1 234 568.",
        "That is 25.6% of it.",
        "Soit 26 %.",
        "On 9 March 2024.",
        "Of 5 days, it is worst.",
        "Am 09.03.2024.",
        "No number at all.",
    };
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        AUTO_FREE char *caption = caption_of(kept[i]);
        assert_string_equal(caption ? caption : "(dropped)", kept[i]);
    }
}

static void drops_invented_numbers_and_code(void **state)
{
    (void)state;
    static const char *const dropped[] = {
        "It lost 1,234,576.",
        "It lost 234.",
        "That is 27%.",
        "It has 26 orders.",
        "In 2023.",
        "Seven days were bad.",
        "Семь дней.",
        "SELECT 1",
        "{\"sql\": \"x\"}",
        "  ",
        "Twenty days were bad.",
        "Quinze jours.",
        "Сорок дней.",
        "It lost a billion.",
        "Около тысячи.",
    };
    for (size_t i = 0; i < COUNT_OF(dropped); i++) {
        AUTO_FREE char *caption = caption_of(dropped[i]);
        assert_string_equal(caption ? caption : "(dropped)", "(dropped)");
    }
}

static void keeps_two_sentences(void **state)
{
    (void)state;
    AUTO_FREE char *caption =
        caption_of("<think>42</think>J. Roe lost most.\nIt was approx. 26%! It will be 99 next.");
    assert_string_equal(caption, "J. Roe lost most. It was approx. 26%!");
    AUTO_FREE char *russian =
        caption_of("В 2024 г. хуже всех А. С. Орлов. Это 26% за 5 дн. подряд. Вот так.");
    assert_string_equal(russian, "В 2024 г. хуже всех А. С. Орлов. Это 26% за 5 дн. подряд.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_numbers_however_they_are_written),
        cmocka_unit_test(drops_invented_numbers_and_code),
        cmocka_unit_test(keeps_two_sentences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
