#include "broker/runs/logic/working.h"
#include "broker/runs/logic/doubts.h"
#include "broker/runs/logic/outcome.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include <inttypes.h>

enum { TRACE_MAX_BYTES = 2 << 20 };

static json_t *texts_to_json(const text_list *texts)
{
    json_t *list = json_array();
    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(list, json_string(texts->items[i]));
    return list;
}

static void append_mends(json_t *trace, const run *self, const step *done)
{
    const run_plan *plan = self->candidates.items[done->candidate].plan;
    for (size_t i = 0; plan && i < done->result->mends.count; i++) {
        const query_mend *mend = &done->result->mends.items[i];
        const char *id = done->kind == STEP_QUERY ? run_block_of(self, done)->id : mend->block;
        for (size_t at = 0; at < plan->blocks.count; at++)
            if (text_equal(plan->blocks.items[at].id, id))
                json_array_append_new(trace, json_pack("{ssssss?ss?}", "stage", "mend", "step", id,
                                                       "original", plan->blocks.items[at].sql,
                                                       "sql", mend->sql));
    }
}

static json_t *own_stage(const run *self, const step *done)
{
    json_t *stage = json_object();
    if (step_traits_of(done->kind)->is_block) {
        field_set_text(stage, "stage", "execute");
        field_set_text(stage, "step", run_block_of(self, done)->id);
    } else {
        field_set_text(stage, "stage", step_kind_names[done->kind]);
    }
    field_set_number(stage, "ms", done->result->ms);
    if (done->result->looks.count > 0)
        json_object_set_new(stage, "looks", texts_to_json(&done->result->looks));
    return stage;
}

static void append_stages(json_t *trace, const run *self, const step *done)
{
    if (step_traits_of(done->kind)->role == ROLE_PLANNER) {
        size_t index;
        json_t *stage;
        json_array_foreach (done->result->trace, index, stage)
            json_array_append_new(trace, json_copy(stage));
    } else if (done->result->ms >= 0 && !done->reused) {
        append_mends(trace, self, done);
        json_array_append_new(trace, own_stage(self, done));
    }
}

/* Debug mode keeps every prompt, which could make a run too large to send. */
static void shrink_to_fit(json_t *trace)
{
    static const char *const kept[] = {"stage", "ms", "model", "candidate", "step", NULL};
    AUTO_BYTES bytes *packed = pack_document(trace);
    for (size_t i = 0; bytes_size(packed) > TRACE_MAX_BYTES && i < json_array_size(trace); i++) {
        json_t *brief = json_pack("{ss}", "omitted", "the trace was larger than 2 MiB");
        fields_copy(brief, json_array_get(trace, i), kept);
        json_array_set_new(trace, i, brief);
        bytes_release(&packed);
        packed = pack_document(trace);
    }
}

json_t *run_trace(const run *self)
{
    json_t *trace = json_array();
    for (int64_t number = 0; number < (int64_t)self->candidates.count; number++) {
        size_t first = json_array_size(trace);
        for (size_t i = 0; i < self->steps.count; i++)
            if (self->steps.items[i].candidate == number && self->steps.items[i].result)
                append_stages(trace, self, &self->steps.items[i]);
        for (size_t at = first; self->candidates.count > 1 && at < json_array_size(trace); at++)
            field_set_integer(json_array_get(trace, at), "candidate", number);
    }
    if (self->request.mode == MODE_DEBUG)
        shrink_to_fit(trace);
    return trace;
}

json_t *run_usage(const run *self)
{
    model_usage sum = {0};
    for (int64_t number = 0; number < (int64_t)self->steps.count; number++) {
        const model_usage *used = run_result_at(self, number)->usage;
        if (!used)
            continue;
        sum.model_calls += used->model_calls;
        sum.input_tokens += used->input_tokens;
        sum.output_tokens += used->output_tokens;
    }
    json_t *usage = shape_to_json(&model_usage_shape, &sum);
    field_set_integer(usage, "repairs", (int64_t)self->candidates.count - self->limits.voters);
    return usage;
}

static bool has_warning(const json_t *warnings, const char *kind, const char *message)
{
    size_t index;
    json_t *each;
    json_array_foreach (warnings, index, each)
        if (text_equal(field_text(each, "kind"), kind) &&
            (!message || text_equal(field_text(each, "message"), message)))
            return true;
    return false;
}

static void add_new_warnings(json_t *warnings, const json_t *added)
{
    size_t index;
    json_t *each;
    json_array_foreach (added, index, each)
        if (!has_warning(warnings, field_text(each, "kind"), field_text(each, "message")))
            json_array_append(warnings, each);
}

/* The first cut explains all the later ones. */
static void add_cut_warning(json_t *warnings, const run *self, const candidate *chosen)
{
    for (int64_t number = chosen->first_block; number < candidate_end(chosen); number++) {
        const step_output *output = step_first_output(run_step(self, number));
        if (!output || !output->truncated)
            continue;
        const planned_block *block = run_block_of(self, run_step(self, number));
        json_array_append_new(
            warnings,
            notice_new("truncated", "the result of %s was cut after row %" PRId64 "%s", block->id,
                       output->row_count,
                       block->is_read ? ", so what is computed from it covers only part of the data"
                                      : ""));
        return;
    }
}

/* That nothing matches may have been the true answer, and then the repair answers another question.
 */
static void add_changed_filter(json_t *warnings, const repair_brief *repair)
{
    for (size_t i = 0; repair && i < repair->doubts.count; i++) {
        const doubt *first = &repair->doubts.items[i];
        if (first->cause != DOUBT_NO_SUCH_VALUE && first->cause != DOUBT_NOTHING_AGGREGATED)
            continue;
        json_array_append_new(warnings,
                              notice_new("repaired",
                                         "The model rewrote its first query, so check that the "
                                         "filters are still the ones you meant. %s",
                                         first->message));
        return;
    }
}

static void add_doubts(json_t *warnings, const run *self, const candidate *chosen)
{
    standing_doubts standing = candidate_doubts(self, chosen);
    for (size_t i = 0; i < standing.count; i++)
        json_array_append_new(warnings, doubt_to_warning(standing.items[i]));
    add_changed_filter(warnings, candidate_repair(self, chosen));
}

json_t *run_definitions(const run *self, const candidate *shown)
{
    AUTO_TEXTS text_list used = {0};
    text_list_copy(&used, &run_result_at(self, shown->planning)->definitions);
    for (int64_t number = shown->first_block; number < candidate_end(shown); number++) {
        const text_list *filters = &run_result_at(self, number)->filters;
        for (size_t i = 0; i < filters->count; i++)
            if (!text_list_has(&used, filters->items[i]))
                text_list_add(&used, filters->items[i]);
    }
    return texts_to_json(&used);
}

json_t *run_warnings(const run *self, const step_output *answer, double confidence,
                     const broker_config *config)
{
    json_t *warnings = json_array();
    add_new_warnings(warnings, self->warnings);
    if (!run_is_decided(self))
        return warnings;
    const candidate *chosen = run_choose(self).chosen;
    if (answer)
        add_doubts(warnings, self, chosen);
    for (int64_t number = chosen->planning; number < (int64_t)self->steps.count; number++)
        if (run_step(self, number)->candidate == chosen - self->candidates.items)
            add_new_warnings(warnings, run_result_at(self, number)->warnings);
    if (!has_warning(warnings, "truncated", NULL))
        add_cut_warning(warnings, self, chosen);
    if (answer && answer->row_count == 0)
        json_array_append_new(warnings, notice_new("empty_result", "the answer has no rows"));
    if (confidence < config->low_confidence)
        json_array_append_new(
            warnings,
            notice_new("low_confidence",
                       "confidence is only %.0f%%: check the working before you rely on it",
                       confidence * 100));
    const failure *no_caption = run_result_at(self, chosen->caption)->error;
    if (no_caption && answer)
        json_array_append_new(
            warnings, notice_new("no_caption", "there is no caption: %s", no_caption->message));
    return warnings;
}
