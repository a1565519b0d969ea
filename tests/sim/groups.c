/* Results that come in row groups. Each row names its answer, its attempt and its own number, so a
 * reader can tell a table that has a gap, a repeat, or groups of two attempts. */
#include "proto/table.h"
#include "tests/sim/world.h"

enum { GROUPS = 4, ROWS_IN_GROUP = 3 };

static bytes *group_of(const char *text, int64_t lease, int index)
{
    table_builder *rows = table_builder_new(3);
    for (int row = 0; row < ROWS_IN_GROUP; row++) {
        table_builder_add(rows, (cell){.kind = CELL_TEXT, .text = text, .size = strlen(text)});
        table_builder_add(rows, (cell){.kind = CELL_INTEGER, .integer = lease});
        table_builder_add(rows,
                          (cell){.kind = CELL_INTEGER, .integer = index * ROWS_IN_GROUP + row});
    }
    return table_builder_finish(&rows, false);
}

void groups_send(int peer_index, const message *task, const char *text, message *done)
{
    int64_t lease = field_integer(task->head, "lease", 0);
    for (int index = 0; index < GROUPS - 1; index++) {
        AUTO_MESSAGE message *put =
            message_with("rows.put", json_pack("{sIsisi}", "lease", (json_int_t)lease, "index",
                                               index, "row_count", ROWS_IN_GROUP));
        AUTO_BYTES bytes *group = group_of(text, lease, index);
        message_add_part(put, group);
        network_to_broker(peer_index, put);
    }
    AUTO_BYTES bytes *last = group_of(text, lease, GROUPS - 1);
    message_add_part(done, last);
    field_set_integer(done->head, "groups", GROUPS - 1);
    json_object_set_new(done->head, "outputs",
                        json_pack("[{si}]", "row_count", GROUPS * ROWS_IN_GROUP));
}

char *groups_answer_in(bytes *part)
{
    bool is_table = bytes_size(part) > 0 && (bytes_data(part)[0] & 0x80);
    if (!is_table)
        return text_copy(bytes_data(part));
    failure why;
    AUTO_TABLE table *rows = table_open(part, &why);
    require(rows && table_row_count(rows) == (size_t)GROUPS * ROWS_IN_GROUP,
            "a result in groups is not whole");
    for (size_t row = 0; row < table_row_count(rows); row++)
        require(text_equal(table_cell(rows, row, 0).text, table_cell(rows, 0, 0).text) &&
                    table_cell(rows, row, 1).integer == table_cell(rows, 0, 1).integer &&
                    table_cell(rows, row, 2).integer == (int64_t)row,
                "a result's groups are mixed up");
    return text_copy(table_cell(rows, 0, 0).text);
}
