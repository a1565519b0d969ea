/* Takes a worker's result into a run. Its parts are stored before the record that names them. */
#include "broker/core/sources.h"
#include "broker/core/tasks.h"
#include "proto/pack.h"
#include "proto/plan.h"

enum {
    INTERMEDIATE_MAX_STORED_BYTES = 4 << 20,
    /* A result lies some levels down in the run's record, which must stay readable. */
    RESULT_DEPTH_MAX = PACK_DEPTH_MAX - 8,
};

static const json_t *plan_of(const assignment *finished)
{
    return finished->run->run->candidates[finished->candidate].plan;
}

static size_t expected_outputs(const assignment *finished)
{
    size_t index = finished->item - WORK_STEPS;
    size_t declared = block_output_count(plan_block(plan_of(finished), index));
    bool last = index + 1 == plan_block_count(plan_of(finished));
    return declared == 0 && last ? 1 : declared;
}

static bool all_have_text(const json_t *list, const char *name)
{
    size_t index;
    json_t *each;
    json_array_foreach (list, index, each) {
        if (!json_is_object(each) || (name && !field_text(each, name)))
            return false;
    }
    return true;
}

static bool parts_match(const assignment *finished, const message *result)
{
    const json_t *outputs = field(result->head, "outputs");
    const json_t *artifacts = field(result->head, "artifacts");
    return json_array_size(outputs) == expected_outputs(finished) && all_have_text(outputs, NULL) &&
           all_have_text(artifacts, "name") &&
           result->part_count == json_array_size(outputs) + json_array_size(artifacts);
}

/* Tells whether any part went by the bulk channel. */
static bool keep_parts(broker *self, const assignment *finished, json_t *kept,
                       const message *result)
{
    const json_t *outputs = field(kept, "outputs");
    size_t output_count = json_array_size(outputs);
    bool is_intermediate = plan_block_is_read(plan_of(finished), finished->item - WORK_STEPS);
    bool in_bulk = false;
    for (size_t i = 0; i < result->part_count; i++) {
        bytes *part = result->parts[i];
        bool is_output = i < output_count;
        json_t *header = is_output ? json_array_get(outputs, i)
                                   : json_array_get(field(kept, "artifacts"), i - output_count);
        short_text name = short_format("%zu.%zu.%zu", finished->candidate, finished->item, i);
        field_set_text(header, "blob", name.text);
        field_set_integer(header, "bytes", (int64_t)bytes_size(part));
        if (is_output)
            active_hold(self, finished->run, name.text, part);
        if (is_output && is_intermediate && bytes_size(part) > INTERMEDIATE_MAX_STORED_BYTES) {
            field_set_flag(header, "unstored", true);
            continue;
        }
        blob_put(self, run_key(finished->run->run->id).text, name.text, part);
        in_bulk |= blob_channel(bytes_size(part)) == CHANNEL_BULK;
    }
    return in_bulk;
}

static void apply(broker *self, assignment *finished, json_t *kept)
{
    active_run *active = finished->run;
    run_record_result(active->run, finished->candidate, finished->item, kept, &self->config);
    active_changed(self, active);
}

static void remove_blobs(broker *self, const char *key, const json_t *headers)
{
    size_t index;
    json_t *header;
    json_array_foreach (headers, index, header)
        blob_remove(self, key, field_text(header, "blob"),
                    (size_t)field_integer(header, "bytes", 0));
}

static void on_parts_stored(broker *self, const continuation *then, findings found)
{
    (void)found;
    json_t *kept = field(then->context, "result");
    const char *id = field_text(then->context, "run");
    assignment *finished = assignment_named(self, field_text(then->context, "name"));
    if (finished && finished->storing == kept) {
        apply(self, finished, kept);
    } else if (!finished) {
        /* The run was cancelled or deleted meanwhile, so nothing will name these. */
        remove_blobs(self, run_key(id).text, field(kept, "outputs"));
        remove_blobs(self, run_key(id).text, field(kept, "artifacts"));
    }
}

static json_t *malformed_result(const assignment *finished)
{
    return json_pack("{so}", "error",
                     notice_new(KIND_EXECUTION_FAILED, "a %s worker sent a malformed result",
                                role_name(finished->task.role)));
}

static json_t *fields_to_keep(const assignment *finished, const message *result)
{
    static const char *const of_any[] = {"error", "ms", "step", "stdout", "warnings", NULL};
    static const char *const of_planner[] = {"plan",    "rationale", "tables_used", "confidence",
                                             "reply",   "trace",     "usage",       "problem",
                                             "caption", NULL};
    static const char *const of_step[] = {"outputs", "artifacts", NULL};
    bool has_parts = finished->item >= WORK_STEPS && !field(result->head, "error");
    if (!pack_depth_within(result->head, RESULT_DEPTH_MAX) ||
        (has_parts && !parts_match(finished, result)))
        return malformed_result(finished);
    json_t *kept = json_object();
    fields_copy(kept, result->head, of_any);
    /* The run's logic needs this mark, and clients do not. */
    if (json_object_del(field(kept, "error"), "unreachable") == 0)
        field_set_flag(kept, "unreachable", true);
    if (finished->task.role == ROLE_PLANNER)
        fields_copy(kept, result->head, of_planner);
    if (has_parts)
        fields_copy(kept, result->head, of_step);
    return kept;
}

void results_accept(broker *self, assignment *finished, const message *result)
{
    if (finished->task.role == ROLE_EXECUTOR && field_flag(result->head, "schema_changed"))
        source_refresh_soon(self, finished->run->source);
    json_auto_t *kept = fields_to_keep(finished, result);
    bool has_parts = finished->item >= WORK_STEPS && !field(kept, "error");
    if (!has_parts || !keep_parts(self, finished, kept, result)) {
        apply(self, finished, kept);
        return;
    }
    finished->storing = json_incref(kept);
    json_t *context = json_pack("{sssssO}", "run", finished->run->run->id, "name",
                                assignment_name(finished).text, "result", kept);
    store_then(self, CHANNEL_BULK, (continuation){.handler = on_parts_stored, .context = context});
}
