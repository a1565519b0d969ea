#include "broker/runs/logic/others.h"
#include "common/json.h"
#include "common/text.h"

static const shape_field other_fields[] = {
    {"name", AS_CHARS(other_source, name)},
    {"id", AS_CHARS(other_source, id)},
};
const shape other_source_shape = {SHAPE_OF(other_source, other_fields)};

static void add_name(text_list *names, const run_request *request, const char *name)
{
    if (name && !text_equal(name, request->db) && !text_list_has(names, name))
        text_list_add(names, name);
}

void others_named_by(const run_request *request, text_list *names)
{
    for (size_t i = 0; i < request->also.count; i++)
        add_name(names, request, request->also.items[i]);
    /* The plan is yet to be checked. */
    for (size_t i = 0; i < plan_block_count(request->plan) && i < PLAN_BLOCKS_MAX; i++)
        if (block_is_query(plan_block(request->plan, i)))
            add_name(names, request, field_text(plan_block(request->plan, i), "db"));
}

const other_source *others_find(const other_sources *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++)
        if (text_equal(self->items[i].name, name))
            return &self->items[i];
    return NULL;
}

bool others_cover(const other_sources *self, const char *own, const run_plan *plan, failure *why)
{
    for (size_t i = 0; i < plan->blocks.count; i++) {
        const planned_block *block = &plan->blocks.items[i];
        if (block->db && !text_equal(block->db, own) && !others_find(self, block->db))
            return fail(why, KIND_INVALID_PLAN,
                        "block \"%s\": \"%.100s\" is not one of the databases that were asked",
                        block->id, block->db);
    }
    return true;
}

const char *others_id_for(const other_sources *self, const planned_block *block)
{
    const other_source *found = others_find(self, block->db);
    return found ? found->id : "";
}
