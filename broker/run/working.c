/* The parts of a run's view that sum up its work items: trace, usage and warnings. */
#include "broker/run/outcome.h"
#include "broker/run/view.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/plan.h"
#include <inttypes.h>

enum { TRACE_MAX_BYTES = 2 << 20 };

static json_t *own_stage(const candidate *self, size_t item)
{
    json_t *stage = json_object();
    if (item >= WORK_STEPS) {
        field_set_text(stage, "stage", "execute");
        field_set(stage, "step", field(plan_block(self->plan, item - WORK_STEPS), "id"));
    } else {
        field_set_text(stage, "stage", item == WORK_CHECK ? "check" : "compile");
    }
    field_set(stage, "ms", field(self->items[item].result, "ms"));
    return stage;
}

static void append_stages(json_t *trace, const candidate *self, size_t item)
{
    const json_t *result = self->items[item].result;
    if (item == WORK_PLAN || item == WORK_CRITIQUE || item == WORK_CAPTION) {
        size_t index;
        json_t *stage;
        json_array_foreach (field(result, "trace"), index, stage)
            json_array_append_new(trace, json_copy(stage));
    } else if (field(result, "ms") && !field_flag(result, "reused")) {
        json_array_append_new(trace, own_stage(self, item));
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
    for (size_t i = 0; i < self->candidate_count; i++) {
        const candidate *each = &self->candidates[i];
        size_t first = json_array_size(trace);
        for (size_t item = 0; item < each->item_count; item++) {
            if (item != WORK_CRITIQUE && item != WORK_CAPTION)
                append_stages(trace, each, item);
        }
        append_stages(trace, each, WORK_CRITIQUE);
        append_stages(trace, each, WORK_CAPTION);
        for (size_t at = first; self->candidate_count > 1 && at < json_array_size(trace); at++)
            field_set_integer(json_array_get(trace, at), "candidate", (int64_t)i);
    }
    if (text_equal(field_text(self->request, "mode"), "debug"))
        shrink_to_fit(trace);
    return trace;
}

static int64_t sum_usage(const run *self, const char *name)
{
    int64_t sum = 0;
    for (size_t i = 0; i < self->candidate_count; i++) {
        for (size_t item = 0; item < WORK_STEPS; item++)
            sum += field_integer(field(self->candidates[i].items[item].result, "usage"), name, 0);
    }
    return sum;
}

json_t *run_usage(const run *self)
{
    static const char *const counted[] = {"model_calls", "input_tokens", "output_tokens", NULL};
    json_t *usage = json_object();
    for (const char *const *name = counted; *name; name++)
        field_set_integer(usage, *name, sum_usage(self, *name));
    field_set_integer(usage, "repairs", (int64_t)self->candidate_count - self->limits.candidates);
    return usage;
}

static bool has_warning(const json_t *warnings, const char *kind, const char *message)
{
    size_t index;
    json_t *each;
    json_array_foreach (warnings, index, each) {
        if (text_equal(field_text(each, "kind"), kind) &&
            (!message || text_equal(field_text(each, "message"), message)))
            return true;
    }
    return false;
}

static void add_workers_warnings(json_t *warnings, const candidate *chosen)
{
    for (size_t item = 0; item < chosen->item_count; item++) {
        size_t index;
        json_t *each;
        json_array_foreach (field(chosen->items[item].result, "warnings"), index, each) {
            if (!has_warning(warnings, field_text(each, "kind"), field_text(each, "message")))
                json_array_append(warnings, each);
        }
    }
}

/* The first cut explains all the later ones. */
static void add_cut_warning(json_t *warnings, const candidate *chosen)
{
    for (size_t i = 0; i < plan_block_count(chosen->plan); i++) {
        const json_t *header =
            json_array_get(field(chosen->items[WORK_STEPS + i].result, "outputs"), 0);
        if (!field_flag(header, "truncated"))
            continue;
        bool is_read = plan_block_is_read(chosen->plan, i);
        json_array_append_new(
            warnings,
            notice_new("truncated", "the result of %s was cut after row %" PRId64 "%s",
                       field_text(plan_block(chosen->plan, i), "id"),
                       field_integer(header, "row_count", 0),
                       is_read ? ", so what is computed from it covers only part of the data"
                               : ""));
        return;
    }
}

json_t *run_warnings(const run *self, double confidence, const broker_config *config)
{
    json_t *warnings = json_array();
    if (!run_is_decided(self))
        return warnings;
    const candidate *chosen = &self->candidates[run_choose(self).chosen];
    add_workers_warnings(warnings, chosen);
    if (!has_warning(warnings, "truncated", NULL))
        add_cut_warning(warnings, chosen);
    if (field_integer(run_answer_header(self), "row_count", -1) == 0)
        json_array_append_new(warnings, notice_new("empty_result", "the answer has no rows"));
    if (confidence < config->low_confidence)
        json_array_append_new(
            warnings,
            notice_new("low_confidence",
                       "confidence is only %.0f%%: check the working before you rely on it",
                       confidence * 100));
    const json_t *no_caption = field(chosen->items[WORK_CAPTION].result, "error");
    if (no_caption)
        json_array_append_new(warnings, notice_new("no_caption", "there is no caption: %s",
                                                   field_text_or(no_caption, "message", "")));
    return warnings;
}
