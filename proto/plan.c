#include "proto/plan.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_MAX_BYTES = 128, VARIABLES_MAX = 16, PLAN_DEPTH_MAX = 8 };

static const char *const type_names[] = {"sql", "sandbox", NULL};

static const shape_field query_fields[] = {
    {"type", AS_CHOICE(planned_block, type, type_names), .required = true},
    {"id", AS_TEXT(planned_block, id), .required = true},
    {"description", AS_JSON(planned_block, description)},
    {"sql", AS_TEXT(planned_block, sql), .required = true},
    {"db", AS_TEXT(planned_block, db)},
    {"output_var", AS_TEXT(planned_block, output_var)},
};
static const shape_field python_fields[] = {
    {"type", AS_CHOICE(planned_block, type, type_names), .required = true},
    {"id", AS_TEXT(planned_block, id), .required = true},
    {"description", AS_JSON(planned_block, description)},
    {"code", AS_TEXT(planned_block, code), .required = true},
    {"inputs", AS_TEXTS(planned_block, inputs), .max = VARIABLES_MAX},
    {"outputs", AS_TEXTS(planned_block, outputs), .max = VARIABLES_MAX},
};
static const shape block_shapes[] = {
    [BLOCK_QUERY] = {SHAPE_OF(planned_block, query_fields)},
    [BLOCK_PYTHON] = {SHAPE_OF(planned_block, python_fields)},
};

/* A block's table depends on its type, so the blocks are decoded one by one. */
typedef struct {
    json_t *version;
    json_t *blocks;
} outline;

static const shape_field outline_fields[] = {
    {"version", AS_JSON(outline, version)},
    {"blocks", AS_JSON(outline, blocks)},
};
static const shape outline_shape = {SHAPE_OF(outline, outline_fields)};

const char *block_type_name(block_type type)
{
    return type_names[type];
}

size_t block_output_count(const planned_block *self)
{
    return self->type == BLOCK_QUERY ? 1 : self->outputs.count;
}

static const char *block_output(const planned_block *self, size_t index)
{
    return self->type == BLOCK_QUERY ? self->output_var : self->outputs.items[index];
}

size_t plan_count_of(const run_plan *self, block_type type)
{
    size_t count = 0;
    for (size_t i = 0; i < self->blocks.count; i++)
        count += self->blocks.items[i].type == type;
    return count;
}

bool plan_find_origin(const run_plan *self, size_t reader, const char *name, plan_origin *origin)
{
    for (size_t index = reader; index-- > 0;) {
        const planned_block *block = &self->blocks.items[index];
        for (size_t output = 0; output < block_output_count(block); output++) {
            if (text_equal(block_output(block, output), name)) {
                *origin = (plan_origin){.block = index, .output = output};
                return true;
            }
        }
    }
    return false;
}

static bool is_blank(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '\0';
}

static bool is_variable(const char *name)
{
    for (const unsigned char *letter = (const unsigned char *)name; *letter; letter++)
        if (!isalnum(*letter) && *letter != '_' && *letter < 0x80)
            return false;
    return *name && !isdigit((unsigned char)*name) && strlen(name) <= NAME_MAX_BYTES;
}

static bool check_variables(const text_list *names, const char *list_name, failure *why)
{
    for (size_t i = 0; i < names->count; i++) {
        if (!is_variable(names->items[i]))
            return fail(why, KIND_INVALID_PLAN, "each of \"%s\" must be a Python variable's name",
                        list_name);
    }
    return true;
}

static bool check_contents(const planned_block *block, failure *why)
{
    if (block->sql && is_blank(block->sql))
        return fail(why, KIND_INVALID_PLAN, "\"sql\" must be a query");
    if (block->code && is_blank(block->code))
        return fail(why, KIND_INVALID_PLAN, "\"code\" must be Python");
    if (block->output_var && !is_variable(block->output_var))
        return fail(why, KIND_INVALID_PLAN, "\"output_var\" must be a Python variable's name");
    return check_variables(&block->inputs, "inputs", why) &&
           check_variables(&block->outputs, "outputs", why);
}

static bool connect_inputs(run_plan *self, size_t reader, failure *why)
{
    const text_list *inputs = &self->blocks.items[reader].inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        plan_origin origin;
        if (!plan_find_origin(self, reader, inputs->items[i], &origin))
            return fail(why, KIND_INVALID_PLAN, "no earlier block produces its input \"%s\"",
                        inputs->items[i]);
        self->blocks.items[origin.block].is_read = true;
    }
    return true;
}

static bool check_next_id(const run_plan *self, const json_t *given, failure *why)
{
    const char *id = json_string_value(given);
    if (!id || is_blank(id) || json_string_length(given) > NAME_MAX_BYTES)
        return fail(why, KIND_INVALID_PLAN,
                    "block %zu must be an object with an \"id\" of at most %d bytes",
                    self->blocks.count + 1, NAME_MAX_BYTES);
    for (size_t earlier = 0; earlier < self->blocks.count; earlier++)
        if (text_equal(id, self->blocks.items[earlier].id))
            return fail(why, KIND_INVALID_PLAN, "two blocks have the id \"%s\"", id);
    return true;
}

static bool add_block(run_plan *self, const json_t *from, json_t *warnings, failure *why)
{
    if (!check_next_id(self, field(from, "id"), why))
        return false;
    block_type type = block_is_query(from) ? BLOCK_QUERY : BLOCK_PYTHON;
    shape_rules rules = {.warnings = warnings, .kind = KIND_INVALID_PLAN};
    planned_block block;
    if (shape_decode(&block_shapes[type], from, &block, rules, why)) {
        *LIST_ADD(&self->blocks) = block;
        if (check_contents(&block, why) && connect_inputs(self, self->blocks.count - 1, why))
            return true;
    }
    return failure_reword(why, KIND_INVALID_PLAN, "block \"%s\": %s", field_text(from, "id"),
                          why->message);
}

static bool add_blocks(run_plan *self, const outline *from, json_t *warnings, failure *why)
{
    if (!text_equal(json_string_value(from->version), "1"))
        return fail(why, KIND_INVALID_PLAN, "the plan's \"version\" must be the string \"1\"");
    size_t count = json_array_size(from->blocks);
    if (count == 0 || count > PLAN_BLOCKS_MAX)
        return fail(why, KIND_INVALID_PLAN, "the plan's \"blocks\" must list 1 to %d blocks",
                    PLAN_BLOCKS_MAX);
    for (size_t index = 0; index < count; index++)
        if (!add_block(self, json_array_get(from->blocks, index), warnings, why))
            return false;
    return true;
}

run_plan *plan_decode(const json_t *from, json_t *warnings, failure *why)
{
    if (!json_is_object(from) || !pack_depth_within(from, PLAN_DEPTH_MAX)) {
        fail(why, KIND_INVALID_PLAN, "a plan is a JSON object, nested at most %d levels deep",
             PLAN_DEPTH_MAX);
        return NULL;
    }
    outline parts;
    shape_rules rules = {.lenient = true, .warnings = warnings, .name = "plan"};
    shape_decode(&outline_shape, from, &parts, rules, NULL);
    run_plan *self = NEW(run_plan);
    self->given = json_incref((json_t *)from);
    if (!add_blocks(self, &parts, warnings, why))
        plan_destroy(&self);
    shape_release(&outline_shape, &parts);
    return self;
}

run_plan *plan_of_query(const char *sql)
{
    run_plan *self = NEW(run_plan);
    *LIST_ADD(&self->blocks) = (planned_block){
        .type = BLOCK_QUERY,
        .id = text_copy("q1"),
        .sql = text_copy(sql),
        .output_var = text_copy("result"),
    };
    return self;
}

void plan_destroy(run_plan **self)
{
    run_plan *ended = *self;
    if (!ended)
        return;
    for (size_t i = 0; i < ended->blocks.count; i++)
        shape_release(&block_shapes[ended->blocks.items[i].type], &ended->blocks.items[i]);
    free(ended->blocks.items);
    json_decref(ended->given);
    free(ended);
    *self = NULL;
}

json_t *plan_to_json(const run_plan *self)
{
    if (!self)
        return NULL;
    return self->given ? json_incref(self->given) : plan_from_query(self->blocks.items[0].sql);
}

bool plan_check(const json_t *plan, failure *why)
{
    run_plan *decoded = plan_decode(plan, NULL, why);
    bool passed = decoded != NULL;
    plan_destroy(&decoded);
    return passed;
}

json_t *plan_from_query(const char *sql)
{
    json_t *block = json_pack("{ssss}", "type", "sql", "id", "q1");
    field_set_text(block, "sql", sql);
    field_set_text(block, "output_var", "result");
    return json_pack("{sss[o]}", "version", "1", "blocks", block);
}

size_t plan_block_count(const json_t *plan)
{
    return json_array_size(field(plan, "blocks"));
}

json_t *plan_block(const json_t *plan, size_t index)
{
    return json_array_get(field(plan, "blocks"), index);
}

bool block_is_query(const json_t *block)
{
    return text_equal(field_text(block, "type"), type_names[BLOCK_QUERY]);
}

bool plan_has_python(const json_t *plan)
{
    for (size_t i = 0; i < plan_block_count(plan); i++)
        if (!block_is_query(plan_block(plan, i)))
            return true;
    return false;
}
