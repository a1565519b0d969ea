#include "planner/plan_text.h"
#include "common/json.h"
#include "common/text.h"
#include "planner/excerpt.h"

static const shape_field block_fields[] = {
    {"id", AS_TEXT(written_block, id)},
    {"sql", AS_TEXT(written_block, sql)},
    {"output_var", AS_TEXT(written_block, output_var)},
    {"code", AS_TEXT(written_block, code)},
};
static const shape block_shape = {SHAPE_OF(written_block, block_fields)};

static const shape_field plan_fields[] = {
    {"blocks", AS_STRUCTS(written_plan, blocks, block_shape)},
};
const shape written_plan_shape = {SHAPE_OF(written_plan, plan_fields),
                                  KEEPS_ORIGINAL(written_plan, given)};

const char *plan_lone_query(const written_plan *plan)
{
    return plan && plan->blocks.count == 1 ? plan->blocks.items[0].sql : NULL;
}

void plan_append_code(buffer *out, const written_plan *plan)
{
    for (size_t i = 0; plan && i < plan->blocks.count; i++) {
        const written_block *block = &plan->blocks.items[i];
        buffer_printf(out, "\n%s", block->sql ? block->sql : or_empty(block->code));
    }
}

void plan_append_for_model(buffer *out, const written_plan *plan, const dialect *language,
                           python_form form)
{
    const written_block *blocks = plan->blocks.items;
    bool is_pair =
        plan->blocks.count == 2 && blocks[1].code && text_equal(blocks[0].output_var, "df");
    if (plan_lone_query(plan))
        buffer_printf(out, "```%s\n%s\n```", language->fence, plan_lone_query(plan));
    else if (is_pair && form == PYTHON_IN_FENCE)
        buffer_printf(out, "```%s\n%s\n```\n\n```python\n%s\n```", language->fence,
                      or_empty(blocks[0].sql), blocks[1].code);
    else
        json_append(out, plan->given);
}
