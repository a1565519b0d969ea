#include "broker/store/redis/write_groups.h"
#include "common/buffer.h"
#include "common/memory.h"
#include <setjmp.h>

#include <cmocka.h>

static write_groups groups_of(store_op *ops, size_t count)
{
    store_batch batch = {0};
    TAILQ_INIT(&batch.ops);
    for (size_t i = 0; i < count; i++)
        TAILQ_INSERT_TAIL(&batch.ops, &ops[i], entry);
    return write_groups_of(&batch);
}

static void writes_to_one_key_keep_their_order(void **state)
{
    (void)state;
    store_op ops[] = {
        {.kind = OP_PUT, .key = "b", .field = "1"},    {.kind = OP_INDEX, .key = "a", .field = "2"},
        {.kind = OP_GET, .key = "b", .field = "x"},    {.kind = OP_PUT, .key = "b", .field = "3"},
        {.kind = OP_DELETE, .key = "b", .field = "4"}, {.kind = OP_INDEX, .key = "a", .field = "5"},
        {.kind = OP_PUT, .key = "b", .field = "6"},    {.kind = OP_PUT, .key = "c", .field = "7"},
    };
    AUTO_WRITE_GROUPS write_groups groups = groups_of(ops, COUNT_OF(ops));
    AUTO_BUFFER buffer fields = {0};
    for (const write_group *each = groups.items; each < groups.items + groups.count; each++) {
        for (size_t i = 0; i < each->count; i++)
            buffer_append_text(&fields, each->writes[i].op->field);
        buffer_append_char(&fields, ' ');
    }
    assert_string_equal(buffer_text(&fields), "25 13 4 6 7 ");
}

static void a_group_keeps_to_its_size(void **state)
{
    (void)state;
    static store_op ops[GROUP_WRITES_MAX + 1];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        ops[i] = (store_op){.kind = OP_INDEX, .key = "a", .field = ""};
    AUTO_WRITE_GROUPS write_groups groups = groups_of(ops, COUNT_OF(ops));
    assert_int_equal(groups.count, 2);
    assert_int_equal(groups.items[0].count, GROUP_WRITES_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_to_one_key_keep_their_order),
        cmocka_unit_test(a_group_keeps_to_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
