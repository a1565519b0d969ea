#include "proto/plan.h"
#include <assert.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *plan = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
    failure why;
    if (!plan_check(plan, &why))
        return 0;
    for (size_t reader = 0; reader < plan_block_count(plan); reader++) {
        size_t position;
        json_t *name;
        json_array_foreach (block_inputs(plan_block(plan, reader)), position, name) {
            plan_origin origin;
            assert(plan_find_origin(plan, reader, json_string_value(name), &origin));
            assert(plan_block_is_read(plan, origin.block));
        }
    }
    return 0;
}
