#include "planner/input.h"
#include "common/json.h"
#include "common/text.h"

static const shape_field turn_fields[] = {
    {"question", AS_TEXT(earlier_turn, question)},
    {"plan", AS_OPTIONAL(earlier_turn, plan, written_plan_shape)},
    {"params", AS_OBJECT(earlier_turn, params)},
    {"error", AS_FAILURE(earlier_turn, error)},
    {"preview", AS_OPTIONAL(earlier_turn, preview, table_preview_shape)},
};
static const shape turn_shape = {SHAPE_OF(earlier_turn, turn_fields)};

static const shape_field limit_fields[] = {
    {"python_blocks", AS_INTEGER(plan_limits, python_blocks), .fallback = 1},
};
static const shape limits_shape = {SHAPE_OF(plan_limits, limit_fields)};

static const shape_field input_fields[] = {
    {"source", AS_OPTIONAL(task_input, source, source_info_shape)},
    {"siblings", AS_STRUCTS(task_input, siblings, source_info_shape)},
    {"others", AS_STRUCTS(task_input, others, source_info_shape)},
    {"whole", AS_OPTIONAL(task_input, whole, source_info_shape)},
    {"asker", AS_OPTIONAL(task_input, asker, task_asker_shape)},
    {"question", AS_TEXT(task_input, question)},
    {"evidence", AS_TEXT(task_input, evidence)},
    {"mode", AS_CHOICE(task_input, mode, run_mode_names)},
    {"options", AS_OBJECT(task_input, options)},
    {"candidate", AS_INTEGER(task_input, candidate)},
    {"candidates", AS_INTEGER(task_input, candidates), .fallback = 1},
    {"history", AS_STRUCTS(task_input, history, turn_shape)},
    {"repair", AS_OPTIONAL(task_input, repair, repair_brief_shape)},
    {"limits", AS_STRUCT(task_input, limits, limits_shape)},
    {"findings", AS_STRUCTS(task_input, findings, probe_finding_shape)},
    {"probes_left", AS_INTEGER(task_input, probes_left)},
    {"plan", AS_OPTIONAL(task_input, plan, written_plan_shape)},
    {"limit", AS_INTEGER(task_input, tables_max), .fallback = INT32_MAX},
    {"tenant", AS_TEXT(task_input, tenant)},
    {"record", AS_OBJECT(task_input, record)},
};
static const shape input_shape = {SHAPE_OF(task_input, input_fields)};

static void default_to_empty(char **text)
{
    if (!*text)
        *text = text_copy("");
}

static void complete_source(source_info *source)
{
    default_to_empty(&source->id);
    default_to_empty(&source->catalog);
    default_to_empty(&source->notes);
    /* Decoding takes a level that this version does not know for the default, which is the most
     * open. It has to count as the strictest. */
    const char *level = field_text(source->options.given, "privacy");
    if (level && !text_in(level, privacy_level_names))
        source->options.privacy = PRIVACY_LEVEL_SCHEMA;
}

void task_input_decode(const json_t *fields, task_input *out)
{
    const shape_rules lenient = {.lenient = true};
    shape_decode(&input_shape, fields, out, lenient, NULL);
    default_to_empty(&out->question);
    if (out->source)
        complete_source(out->source);
    if (out->whole)
        complete_source(out->whole);
    for (size_t i = 0; i < out->siblings.count; i++)
        complete_source(&out->siblings.items[i]);
    for (size_t i = 0; i < out->others.count; i++)
        complete_source(&out->others.items[i]);
    for (size_t i = 0; i < out->history.count; i++)
        default_to_empty(&out->history.items[i].question);
    if (out->repair && json_is_object(out->repair->plan)) {
        out->failed_plan = NEW(written_plan);
        shape_decode(&written_plan_shape, out->repair->plan, out->failed_plan, lenient, NULL);
    }
}

void task_input_forget_repair(task_input *self)
{
    if (self->failed_plan)
        shape_release(&written_plan_shape, self->failed_plan);
    free(self->failed_plan);
    self->failed_plan = NULL;
    if (self->repair)
        shape_release(&repair_brief_shape, self->repair);
    free(self->repair);
    self->repair = NULL;
}

void task_input_release(task_input *self)
{
    task_input_forget_repair(self);
    shape_release(&input_shape, self);
}
