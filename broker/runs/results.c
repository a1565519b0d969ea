/* Takes a worker's result into a run. Its parts are stored before the record that names them. */
#include "broker/runs/state.h"
#include "broker/store/blobs.h"
#include "proto/pack.h"

enum {
    INTERMEDIATE_MAX_STORED_BYTES = 4 << 20,
    /* A result lies some levels down in the run's record, which must stay readable. */
    RESULT_DEPTH_MAX = PACK_DEPTH_MAX - 8,
};

static size_t expected_outputs(const run *owner, const step *done)
{
    size_t declared = block_output_count(run_block_of(owner, done));
    return declared == 0 && run_is_last_block(owner, done) ? 1 : declared;
}

static bool parts_match(const step_task *finished, const step_result *result, size_t part_count)
{
    const step *done = step_of(finished);
    if (result->error || !step_traits_of(done->kind)->is_block)
        return result->outputs.count + result->artifacts.count == 0;
    for (size_t i = 0; i < result->artifacts.count; i++)
        if (!result->artifacts.items[i].name)
            return false;
    return result->outputs.count == expected_outputs(finished->active->run, done) &&
           part_count == result->outputs.count + result->artifacts.count;
}

static step_result *read_result(const step_task *finished, const message *sent)
{
    json_t *fields = sent->head;
    /* A probe's rows are all in its preview. */
    if (field(fields, "error") || step_of(finished)->kind == STEP_PROBE) {
        json_object_del(fields, "outputs");
        json_object_del(fields, "artifacts");
    }
    if (finished->task.role != ROLE_PLANNER)
        json_object_del(fields, "usage");
    step_result *result = step_result_decode(fields);
    bool error_is_read = !field(fields, "error") || result->error;
    if (error_is_read && pack_depth_within(fields, RESULT_DEPTH_MAX) &&
        parts_match(finished, result, sent->part_count))
        return result;
    step_result_destroy(&result);
    failure why;
    fail(&why, KIND_EXECUTION_FAILED, "a %s worker sent a malformed result",
         role_name(finished->task.role));
    return step_result_of_failure(&why);
}

static size_t part_count_of(const step_result *result)
{
    return result->outputs.count + result->artifacts.count;
}

static kept_part *part_at(const step_result *result, size_t index)
{
    return index < result->outputs.count
               ? &result->outputs.items[index].part
               : &result->artifacts.items[index - result->outputs.count].part;
}

/* Tells whether any part went by the bulk channel. */
static bool keep_parts(const step_task *finished, const step_result *result, const message *sent)
{
    active_run *active = finished->active;
    bool in_bulk = false;
    for (size_t i = 0; i < part_count_of(result); i++) {
        bytes *content = sent->parts[i];
        bool is_output = i < result->outputs.count;
        bool is_intermediate = is_output && run_block_of(active->run, step_of(finished))->is_read;
        kept_part *part = part_at(result, i);
        /* Format 1's names had three numbers, so these never clash with them. */
        snprintf(part->name, sizeof part->name, "%d.%d", (int)finished->step, (int)i);
        part->size = (int64_t)bytes_size(content);
        part->unstored = is_intermediate && part->size > INTERMEDIATE_MAX_STORED_BYTES;
        if (is_output)
            active_hold(active, part->name, content);
        if (part->unstored)
            continue;
        blob_put(active->owner->on.store, run_key(active->run->id).text, part->name, content);
        in_bulk |= blob_channel(bytes_size(content)) == CHANNEL_BULK;
    }
    return in_bulk;
}

/* Frees the task too, since its step is then no longer open. */
static void apply(const step_task *finished, step_result *result)
{
    active_run *active = finished->active;
    run_take_result(active->run, finished->step, result, &active->owner->on.env->config);
    active_changed(active);
}

typedef struct {
    runs *owner;
    char run_id[RUN_ID_SIZE + 1];
    short_text task_name;
    step_result *result;
} upload;

static void upload_free(void *state)
{
    step_result_destroy(&((upload *)state)->result);
    free(state);
}

static void on_parts_stored(void *state, findings found)
{
    (void)found;
    upload *done = state;
    const step_task *finished = step_task_named(done->owner, done->task_name.text);
    if (finished && finished->storing == done->result) {
        apply(finished, done->result);
        done->result = NULL;
    }
    /* The run was cancelled or deleted meanwhile, so nothing will name these. */
    for (size_t i = 0; !finished && i < part_count_of(done->result); i++) {
        const kept_part *part = part_at(done->result, i);
        blob_remove(done->owner->on.store, run_key(done->run_id).text, part->name,
                    (size_t)part->size);
    }
    upload_free(done);
}

void step_task_finished(task *finished, const message *result)
{
    step_task *own = (step_task *)finished;
    runs *self = own->active->owner;
    if (finished->role == ROLE_EXECUTOR && field_flag(result->head, "schema_changed"))
        source_refresh_soon(self->on.known, source_with_id(self->on.known, finished->source_id));
    step_result *read = read_result(own, result);
    step_task_audit_result(own, read);
    if (!keep_parts(own, read, result)) {
        apply(own, read);
        return;
    }
    own->storing = read;
    upload *begun = NEW(upload);
    *begun = (upload){self, .task_name = step_task_name(own), .result = read};
    SET_CHARS(begun->run_id, own->active->run->id);
    store_then(self->on.store, CHANNEL_BULK, (continuation){on_parts_stored, begun, upload_free});
}
