#include "proto/plan.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include <ctype.h>
#include <string.h>

enum { NAME_MAX_BYTES = 128, VARIABLES_MAX = 16, PLAN_DEPTH_MAX = 8 };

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
    return text_equal(field_text(block, "type"), "sql");
}

size_t block_output_count(const json_t *block)
{
    return block_is_query(block) ? 1 : json_array_size(field(block, "outputs"));
}

const char *block_output(const json_t *block, size_t index)
{
    if (block_is_query(block))
        return field_text(block, "output_var");
    return json_string_value(json_array_get(field(block, "outputs"), index));
}

json_t *plan_from_query(const char *sql)
{
    json_t *block = json_pack("{ssss}", "type", "sql", "id", "q1");
    field_set_text(block, "sql", sql);
    field_set_text(block, "output_var", "result");
    return json_pack("{sss[o]}", "version", "1", "blocks", block);
}

bool plan_find_origin(const json_t *plan, size_t reader, const char *name, plan_origin *origin)
{
    for (size_t index = reader; index-- > 0;) {
        const json_t *block = plan_block(plan, index);
        for (size_t output = 0; output < block_output_count(block); output++) {
            if (text_equal(block_output(block, output), name)) {
                *origin = (plan_origin){.block = index, .output = output};
                return true;
            }
        }
    }
    return false;
}

const json_t *block_inputs(const json_t *block)
{
    return block_is_query(block) ? NULL : field(block, "inputs");
}

bool plan_block_is_read(const json_t *plan, size_t index)
{
    for (size_t reader = index + 1; reader < plan_block_count(plan); reader++) {
        size_t position;
        json_t *name;
        json_array_foreach (block_inputs(plan_block(plan, reader)), position, name) {
            plan_origin origin;
            if (plan_find_origin(plan, reader, json_string_value(name), &origin) &&
                origin.block == index)
                return true;
        }
    }
    return false;
}

/* A NUL would make C code see less of the text than Python or a database does. */
static bool is_filled_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) && text[strspn(text, " \t\r\n")];
}

static bool is_variable(const json_t *value)
{
    if (!is_filled_text(value) || json_string_length(value) > NAME_MAX_BYTES)
        return false;
    const unsigned char *name = (const unsigned char *)json_string_value(value);
    for (const unsigned char *letter = name; *letter; letter++) {
        if (!isalnum(*letter) && *letter != '_' && *letter < 0x80)
            return false;
    }
    return !isdigit(name[0]);
}

static bool check_variables(const json_t *block, const char *list_name, failure *why)
{
    const json_t *list = field(block, list_name);
    if (list && (!json_is_array(list) || json_array_size(list) > VARIABLES_MAX))
        return fail(why, KIND_INVALID_PLAN, "\"%s\" must be a list of at most %d names", list_name,
                    VARIABLES_MAX);
    size_t index;
    json_t *name;
    json_array_foreach (list, index, name) {
        if (!is_variable(name))
            return fail(why, KIND_INVALID_PLAN, "each of \"%s\" must be a Python variable's name",
                        list_name);
    }
    return true;
}

static bool check_inputs_exist(const json_t *plan, size_t index, failure *why)
{
    size_t position;
    json_t *name;
    json_array_foreach (block_inputs(plan_block(plan, index)), position, name) {
        plan_origin origin;
        if (!plan_find_origin(plan, index, json_string_value(name), &origin))
            return fail(why, KIND_INVALID_PLAN, "no earlier block produces its input \"%s\"",
                        json_string_value(name));
    }
    return true;
}

static bool check_block(const json_t *plan, size_t index, failure *why)
{
    const json_t *block = plan_block(plan, index);
    if (block_is_query(block)) {
        if (!is_filled_text(field(block, "sql")))
            return fail(why, KIND_INVALID_PLAN, "\"sql\" must be a query, with no NUL in it");
        if (field(block, "output_var") && !is_variable(field(block, "output_var")))
            return fail(why, KIND_INVALID_PLAN, "\"output_var\" must be a Python variable's name");
        return true;
    }
    if (!text_equal(field_text(block, "type"), "sandbox"))
        return fail(why, KIND_INVALID_PLAN, "\"type\" must be \"sql\" or \"sandbox\"");
    if (!is_filled_text(field(block, "code")))
        return fail(why, KIND_INVALID_PLAN, "\"code\" must be Python, with no NUL in it");
    return check_variables(block, "inputs", why) && check_variables(block, "outputs", why) &&
           check_inputs_exist(plan, index, why);
}

static bool check_id(const json_t *plan, size_t index, failure *why)
{
    const json_t *id = field(plan_block(plan, index), "id");
    if (!is_filled_text(id) || json_string_length(id) > NAME_MAX_BYTES)
        return fail(why, KIND_INVALID_PLAN,
                    "block %zu must be an object with an \"id\" of at most %d bytes", index + 1,
                    NAME_MAX_BYTES);
    for (size_t earlier = 0; earlier < index; earlier++) {
        if (json_equal(id, field(plan_block(plan, earlier), "id")))
            return fail(why, KIND_INVALID_PLAN, "two blocks have the id \"%s\"",
                        json_string_value(id));
    }
    return true;
}

bool plan_check(const json_t *plan, failure *why)
{
    if (!json_is_object(plan) || !pack_depth_within(plan, PLAN_DEPTH_MAX))
        return fail(why, KIND_INVALID_PLAN,
                    "a plan is a JSON object, nested at most %d levels deep", PLAN_DEPTH_MAX);
    if (!text_equal(field_text(plan, "version"), "1"))
        return fail(why, KIND_INVALID_PLAN, "the plan's \"version\" must be the string \"1\"");
    size_t count = plan_block_count(plan);
    if (count == 0 || count > PLAN_BLOCKS_MAX)
        return fail(why, KIND_INVALID_PLAN, "the plan's \"blocks\" must list 1 to %d blocks",
                    PLAN_BLOCKS_MAX);
    for (size_t index = 0; index < count; index++) {
        if (!check_id(plan, index, why))
            return false;
        if (!check_block(plan, index, why))
            return fail(why, KIND_INVALID_PLAN, "block \"%s\": %s",
                        field_text(plan_block(plan, index), "id"), why->message);
    }
    return true;
}
