#include "proto/step.h"
#include "common/text.h"
#include <stdlib.h>

static const char *const role_names[ROLE_COUNT] = {"planner", "executor", "sandbox", "courier"};

const char *role_name(role which)
{
    return role_names[which];
}

role role_named(const char *name)
{
    role which = 0;
    while (which < ROLE_COUNT && !text_equal(role_names[which], name))
        which++;
    return which;
}

const char *const step_kind_names[] = {"plan",   "repair",   "check",   "compile", "query",
                                       "python", "critique", "caption", "probe",   NULL};

static const step_traits traits[] = {
    [STEP_PLAN] = {.role = ROLE_PLANNER, .task = "plan", .waiting_for = "plan"},
    [STEP_REPAIR] = {.role = ROLE_PLANNER, .task = "plan", .waiting_for = "repair"},
    [STEP_CHECK] = {.role = ROLE_EXECUTOR, .task = "check", .waiting_for = "check"},
    [STEP_COMPILE] = {.role = ROLE_SANDBOX, .task = "compile", .waiting_for = "check"},
    [STEP_QUERY] = {.role = ROLE_EXECUTOR,
                    .task = "query",
                    .waiting_for = "query",
                    .is_block = true},
    [STEP_PYTHON] = {.role = ROLE_SANDBOX,
                     .task = "python",
                     .waiting_for = "python",
                     .is_block = true},
    [STEP_CRITIQUE] = {.role = ROLE_PLANNER,
                       .task = "critique",
                       .waiting_for = "critique",
                       .is_optional = true},
    [STEP_CAPTION] = {.role = ROLE_PLANNER,
                      .task = "caption",
                      .waiting_for = "caption",
                      .is_optional = true},
    [STEP_PROBE] = {.role = ROLE_EXECUTOR, .task = "query", .waiting_for = "probe"},
};
_Static_assert(COUNT_OF(traits) + 1 == COUNT_OF(step_kind_names), "each kind has its traits");

const step_traits *step_traits_of(step_kind kind)
{
    return &traits[kind];
}

static const shape_field output_fields[] = {
    {"columns", AS_JSON(step_output, columns)},
    {"types", AS_JSON(step_output, types)},
    {"meanings", AS_JSON(step_output, meanings)},
    {"row_count", AS_INTEGER(step_output, row_count), .fallback = -1},
    {"truncated", AS_FLAG(step_output, truncated)},
    {"format", AS_CHARS(step_output, format)},
    {"chart", AS_OBJECT(step_output, chart)},
    {"digest", AS_TEXT(step_output, digest)},
    {"blob", AS_CHARS(step_output, part.name)},
    {"bytes", AS_INTEGER(step_output, part.size)},
    {"unstored", AS_FLAG(step_output, part.unstored)},
    {"folder", AS_CHARS(step_output, part.folder)},
    {"pieces", AS_INTEGER(step_output, part.pieces)},
    {"in_redis", AS_FLAG(step_output, part.in_redis)},
    {"group_rows", AS_JSON(step_output, group_rows)},
};
static const shape output_shape = {SHAPE_OF(step_output, output_fields)};

static const shape_field artifact_fields[] = {
    {"name", AS_TEXT(step_artifact, name)},
    {"media_type", AS_TEXT(step_artifact, media_type)},
    {"blob", AS_CHARS(step_artifact, part.name)},
    {"bytes", AS_INTEGER(step_artifact, part.size)},
    {"folder", AS_CHARS(step_artifact, part.folder)},
    {"pieces", AS_INTEGER(step_artifact, part.pieces)},
    {"in_redis", AS_FLAG(step_artifact, part.in_redis)},
};
static const shape artifact_shape = {SHAPE_OF(step_artifact, artifact_fields)};

static const shape_field usage_fields[] = {
    {"model_calls", AS_INTEGER(model_usage, model_calls), .when_default = DEFAULT_WRITTEN},
    {"input_tokens", AS_INTEGER(model_usage, input_tokens), .when_default = DEFAULT_WRITTEN},
    {"output_tokens", AS_INTEGER(model_usage, output_tokens), .when_default = DEFAULT_WRITTEN},
};
const shape model_usage_shape = {SHAPE_OF(model_usage, usage_fields)};

static const shape_field mend_fields[] = {
    {"step", AS_TEXT(query_mend, block)},
    {"sql", AS_TEXT(query_mend, sql), .required = true},
};
const shape query_mend_shape = {SHAPE_OF(query_mend, mend_fields)};

static const shape_field result_fields[] = {
    {"error", AS_FAILURE(step_result, error)},
    {"step", AS_TEXT(step_result, block)},
    {"ms", AS_NUMBER(step_result, ms), .fallback = -1},
    {"warnings", AS_JSON(step_result, warnings)},
    {"doubts", AS_STRUCTS(step_result, doubts, doubt_shape)},
    {"mends", AS_STRUCTS(step_result, mends, query_mend_shape)},
    {"looks", AS_TEXTS(step_result, looks)},
    {"filters", AS_TEXTS(step_result, filters)},
    {"basis", AS_OBJECT(step_result, basis)},
    {"preview", AS_OPTIONAL(step_result, preview, table_preview_shape)},
    {"probes", AS_TEXTS(step_result, probes)},
    {"outputs", AS_STRUCTS(step_result, outputs, output_shape)},
    {"artifacts", AS_STRUCTS(step_result, artifacts, artifact_shape)},
    {"stdout", AS_TEXT(step_result, printed)},
    {"plan", AS_JSON(step_result, plan)},
    {"reply", AS_TEXT(step_result, reply)},
    {"verified", AS_FLAG(step_result, is_verified)},
    {"rationale", AS_TEXT(step_result, rationale)},
    {"tables_used", AS_TEXTS(step_result, tables_used)},
    {"definitions", AS_TEXTS(step_result, definitions)},
    {"confidence", AS_NUMBER(step_result, confidence), .fallback = -1},
    {"problem", AS_TEXT(step_result, problem)},
    {"caption", AS_TEXT(step_result, caption)},
    {"trace", AS_JSON(step_result, trace)},
    {"usage", AS_OPTIONAL(step_result, usage, model_usage_shape)},
};
const shape step_result_shape = {SHAPE_OF(step_result, result_fields)};

step_result *step_result_decode(const json_t *from)
{
    step_result *self = NEW(step_result);
    shape_decode(&step_result_shape, from, self, (shape_rules){.lenient = true}, NULL);
    return self;
}

step_result *step_result_copy(const step_result *from)
{
    step_result *self = NEW(step_result);
    shape_copy(&step_result_shape, self, from);
    return self;
}

step_result *step_result_of_failure(const failure *why)
{
    step_result *self = step_result_decode(NULL);
    self->error = failure_copy(why);
    return self;
}

void step_result_destroy(step_result **self)
{
    if (*self)
        shape_release(&step_result_shape, *self);
    free(*self);
    *self = NULL;
}

size_t step_result_part_count(const step_result *self)
{
    return self->outputs.count + self->artifacts.count;
}

kept_part *step_result_part(const step_result *self, size_t index)
{
    return index < self->outputs.count ? &self->outputs.items[index].part
                                       : &self->artifacts.items[index - self->outputs.count].part;
}

static const char *const cause_names[] = {"error", "empty", "critique", "doubt", NULL};
static const char *const stage_names[] = {"plan", "check", "execute", NULL};

static const shape_field repair_fields[] = {
    {"cause", AS_CHOICE(repair_brief, cause, cause_names), .required = true},
    /* An error from a stage that is not known may quote the data. */
    {"stage", AS_CHOICE(repair_brief, stage, stage_names), .required = true,
     .fallback = FAILED_IN_EXECUTION},
    {"plan", AS_JSON(repair_brief, plan)},
    {"reply", AS_TEXT(repair_brief, reply)},
    {"step", AS_TEXT(repair_brief, block)},
    {"error", AS_FAILURE(repair_brief, error)},
    {"stdout", AS_TEXT(repair_brief, printed)},
    {"doubts", AS_STRUCTS(repair_brief, doubts, doubt_shape)},
};
const shape repair_brief_shape = {SHAPE_OF(repair_brief, repair_fields)};
