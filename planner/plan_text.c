#include "planner/plan_text.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/reply/labelled.h"

static const shape_field block_fields[] = {
    {"id", AS_TEXT(written_block, id)},     {"db", AS_TEXT(written_block, db)},
    {"sql", AS_TEXT(written_block, sql)},   {"output_var", AS_TEXT(written_block, output_var)},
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

/* Whether each block is a query that names its source, except that the last may be Python. */
static bool is_labelled(const written_plan *plan)
{
    for (size_t i = 0; i < plan->blocks.count; i++) {
        const written_block *block = &plan->blocks.items[i];
        if (!(block->sql && block->db) && !(block->code && i > 0 && i + 1 == plan->blocks.count))
            return false;
    }
    return plan->blocks.count > 0;
}

static void append_labelled(buffer *out, const written_block *block)
{
    if (!block->sql || !block->db) {
        buffer_printf(out, "```python\n%s\n```", block->code);
        return;
    }
    AUTO_FREE char *usual = labelled_frame_name(block->db);
    buffer_printf(out, "```sql %s", block->db);
    if (block->output_var && !text_equal(block->output_var, usual))
        buffer_printf(out, " as %s", block->output_var);
    buffer_printf(out, "\n%s\n```", block->sql);
}

void plan_append_for_model(buffer *out, const written_plan *plan, const dialect *language,
                           python_form form)
{
    const written_block *blocks = plan->blocks.items;
    if (is_labelled(plan)) {
        for (size_t i = 0; i < plan->blocks.count; i++) {
            buffer_append_text(out, i > 0 ? "\n\n" : "");
            append_labelled(out, &blocks[i]);
        }
        return;
    }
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
