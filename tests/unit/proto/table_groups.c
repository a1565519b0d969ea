#include "proto/table_groups.h"
#include "common/json.h"
#include "common/memory.h"
#include "proto/table_header.h"
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { ROWS = 60, WIDTH = 3, GROUPS_MAX = ROWS + 1 };

/* Any kind may stand in any column, as in SQLite. */
static void add_row(table_builder *rows, int row)
{
    for (int column = 0; column < WIDTH; column++) {
        char text[16];
        int size = snprintf(text, sizeof text, "%.*s", row % 7, "abcdefg");
        cell_kind kind = (cell_kind)((row / (column + 1) + column) % (CELL_BINARY + 1));
        table_builder_add(rows, (cell){kind, row, row / 4.0, text, (size_t)size});
    }
}

static table_builder *new_builder(void)
{
    table_builder *rows = table_builder_new(WIDTH);
    for (size_t column = 0; column < WIDTH; column++)
        table_builder_set_column(rows, column, "c", COLUMN_MIXED);
    table_builder_set_meaning(rows, 1, "money");
    return rows;
}

static bytes *table_of(int first, int count)
{
    table_builder *rows = new_builder();
    for (int row = first; row < first + count; row++)
        add_row(rows, row);
    return table_builder_finish(&rows, false);
}

static size_t split_at_random(bytes **groups, unsigned *seed)
{
    size_t count = 0;
    table_builder *rows = new_builder();
    for (int row = 0; row < ROWS; row++) {
        if (rand_r(seed) % 9 == 0)
            groups[count++] = table_builder_take_rows(rows);
        add_row(rows, row);
    }
    groups[count++] = table_builder_finish(&rows, false);
    return count;
}

static void any_range_of_any_groups_is_the_table_of_those_rows(void **state)
{
    (void)state;
    for (unsigned round = 0; round < 300; round++) {
        unsigned seed = round;
        bytes *groups[GROUPS_MAX];
        size_t group_count = split_at_random(groups, &seed);
        int skip = rand_r(&seed) % (ROWS + 1);
        int count = rand_r(&seed) % (ROWS - skip + 1);
        failure why;
        AUTO_BYTES bytes *gathered =
            table_gather(groups, group_count, (table_cut){.skip = skip, .count = count}, &why);
        AUTO_BYTES bytes *expected = table_of(skip, count);
        assert_int_equal(bytes_size(gathered), bytes_size(expected));
        assert_memory_equal(bytes_data(gathered), bytes_data(expected), bytes_size(expected));
        while (group_count > 0)
            bytes_release(&groups[--group_count]);
    }
}

static void the_header_has_the_last_word(void **state)
{
    (void)state;
    AUTO_BYTES bytes *group = table_of(0, 5);
    json_auto_t *names = json_pack("[sss]", "a", "b", "c");
    json_auto_t *types = json_pack("[sss]", "other", "text", "mixed");
    failure why;
    AUTO_BYTES bytes *gathered =
        table_gather(&group, 1, (table_cut){0, 5, names, types, true}, &why);
    AUTO_TABLE table *rows = table_open(gathered, &why);
    assert_string_equal(table_column_name(rows, 1), "b");
    assert_int_equal(table_column_type(rows, 1), COLUMN_TEXT);
    assert_true(table_truncated(rows));
}

static void groups_sum_to_the_digest_of_the_whole(void **state)
{
    (void)state;
    failure why;
    row_sums sums = {0};
    for (int first = 0; first < ROWS; first += 20) {
        AUTO_BYTES bytes *group = table_of(first, 20);
        AUTO_TABLE table *rows = table_open(group, &why);
        table_add_to_sums(rows, &sums);
    }
    AUTO_BYTES bytes *whole = table_of(0, ROWS);
    AUTO_TABLE table *rows = table_open(whole, &why);
    assert_string_equal(row_sums_digest(&sums).hex, table_digest(rows).hex);
}

static void missing_rows_and_damaged_bytes_are_refused_safely(void **state)
{
    (void)state;
    AUTO_BYTES bytes *sound = table_of(0, 12);
    failure why;
    assert_null(table_gather(&sound, 1, (table_cut){.skip = 5, .count = 8}, &why));
    size_t refused = 0;
    for (size_t at = 0; at < bytes_size(sound); at++) {
        buffer changed = {0};
        buffer_append(&changed, bytes_data(sound), bytes_size(sound));
        changed.data[at] ^= 0x55;
        AUTO_BYTES bytes *damaged = bytes_from_buffer(&changed);
        AUTO_BYTES bytes *gathered =
            table_gather(&damaged, 1, (table_cut){.skip = 1, .count = 10}, &why);
        AUTO_TABLE table *rows = gathered ? table_open(gathered, &why) : NULL;
        refused += !rows;
    }
    assert_in_range(refused, 1, bytes_size(sound) - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_of_any_groups_is_the_table_of_those_rows),
        cmocka_unit_test(the_header_has_the_last_word),
        cmocka_unit_test(groups_sum_to_the_digest_of_the_whole),
        cmocka_unit_test(missing_rows_and_damaged_bytes_are_refused_safely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
