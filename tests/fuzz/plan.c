#include "proto/plan.h"
#include <assert.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *given = json_loadb((const char *)data, size, JSON_ALLOW_NUL, NULL);
    json_auto_t *warnings = json_array();
    failure why;
    run_plan *plan = plan_decode(given, warnings, &why);
    for (size_t reader = 0; plan && reader < plan->blocks.count; reader++) {
        const text_list *inputs = &plan->blocks.items[reader].inputs;
        for (size_t i = 0; i < inputs->count; i++) {
            plan_origin origin;
            assert(plan_find_origin(plan, reader, inputs->items[i], &origin));
            assert(plan->blocks.items[origin.block].is_read);
        }
    }
    plan_destroy(&plan);
    return 0;
}
