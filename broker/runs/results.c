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

/* Frees the task too, since its step is then no longer open. */
static void apply(const step_task *finished, step_result *result)
{
    active_run *active = finished->active;
    int64_t size = 0;
    for (size_t i = 0; i < step_result_part_count(result); i++)
        size += step_result_part(result, i)->unstored ? 0 : step_result_part(result, i)->size;
    active->run->kept_bytes += size;
    quota_keep_bytes(active->owner->on.payers, payer_of_run(active->run), size);
    run_take_result(active->run, finished->step, result, &active->owner->on.env->config);
    active_changed(active);
}

void step_task_fail(const step_task *failed, const failure *why)
{
    apply(failed, step_result_of_failure(why));
}

bool run_may_keep(const active_run *active, int64_t size, failure *why)
{
    return quota_allows_bytes(active->owner->on.payers, payer_of_run(active->run),
                              size > 0 ? size + active->load->arriving_bytes : 0, why);
}

bool upload_is_sound(upload *self)
{
    const step_task *sending = upload_task(self);
    if (!sending || !self->error)
        return !self->error;
    failure why;
    fail(&why, KIND_OVERLOADED, "the result could not be stored: %s", self->error);
    env_log(self->owner->on.env, LEVEL_WARNING, self->run_id, "%s", why.message);
    self->given_up = true;
    step_task_fail(sending, &why);
    return false;
}

/* A worker's result, while its parts are being put where they belong. */
typedef struct {
    step_task *from;
    const message *sent;
    step_result *result;
    upload *large; /* NULL until a part needs one */
} arrival;

static bool stays_in_memory(const arrival *self, size_t index)
{
    return index < self->result->outputs.count &&
           run_block_of(self->from->active->run, step_of(self->from))->is_read &&
           bytes_size(self->sent->parts[index]) > INTERMEDIATE_MAX_STORED_BYTES;
}

/* Format 1's names had three numbers, so these never clash with them. */
static void name_part(const arrival *self, size_t index, kept_part *part)
{
    snprintf(part->name, sizeof part->name, "%d.%d", (int)self->from->step, (int)index);
}

/* The one output of a query whose other groups have come before. */
static void keep_last_group(arrival *self, int64_t last_rows)
{
    upload *large = self->large;
    step_output *rows = self->result->outputs.items;
    upload_add_piece(large, &large->grouped, self->sent->parts[0]);
    json_array_append_new(large->group_rows, json_integer(last_rows));
    rows->part = large->grouped;
    name_part(self, 0, &rows->part);
    rows->group_rows = json_incref(large->group_rows);
    if (large->groups.count == 0 || rows->part.size > REVIEWED_MAX_BYTES)
        return;
    *LIST_ADD(&large->groups) = bytes_retain(self->sent->parts[0]);
    failure why;
    AUTO_BYTES bytes *whole = table_gather(large->groups.items, large->groups.count,
                                           cut_of(rows, span_of_all(rows)), &why);
    active_hold(self->from->active, rows->part.name, whole);
}

static void keep_part(arrival *self, size_t index)
{
    active_run *active = self->from->active;
    bytes *content = self->sent->parts[index];
    bool is_output = index < self->result->outputs.count;
    kept_part *part = step_result_part(self->result, index);
    *part = (kept_part){.unstored = stays_in_memory(self, index)};
    name_part(self, index, part);
    if (is_output)
        active_hold(active, part->name, content);
    if (part->unstored || blob_channel(bytes_size(content)) == CHANNEL_RECORDS) {
        part->size = (int64_t)bytes_size(content);
        if (!part->unstored)
            blob_put(active->owner->on.store, run_key(active->run->id).text, part->name, content);
        return;
    }
    if (!self->large)
        self->large = upload_new(self->from, 0);
    if (is_output)
        upload_add_table(self->large, &self->result->outputs.items[index], content);
    else
        upload_add_bytes(self->large, part, content);
}

static bool keep_parts(arrival *self, failure *why)
{
    int64_t size = 0;
    for (size_t i = 0; i < step_result_part_count(self->result); i++)
        size += stays_in_memory(self, i) ? 0 : (int64_t)bytes_size(self->sent->parts[i]);
    if (!run_may_keep(self->from->active, size, why))
        return false;
    for (size_t i = 0; i < self->result->outputs.count; i++) {
        json_decref(self->result->outputs.items[i].group_rows);
        self->result->outputs.items[i].group_rows = NULL;
    }
    if (!self->large) {
        for (size_t i = 0; i < step_result_part_count(self->result); i++)
            keep_part(self, i);
        return true;
    }
    int64_t last_rows = self->result->outputs.items[0].row_count;
    for (size_t i = 0; i < json_array_size(self->large->group_rows); i++)
        last_rows -= json_integer_value(json_array_get(self->large->group_rows, i));
    if (last_rows < 0 || step_result_part_count(self->result) != 1 ||
        field_integer(self->sent->head, "groups", 0) != self->large->grouped.pieces)
        return fail(why, KIND_EXECUTION_FAILED, "an executor's row groups do not add up");
    keep_last_group(self, last_rows);
    return true;
}

static void on_parts_stored(upload *done, call *none)
{
    (void)none;
    const step_task *finished = upload_task(done);
    if (!finished || !upload_is_sound(done))
        return;
    step_result *result = done->result;
    done->result = NULL;
    upload_free(done);
    apply(finished, result);
}

void step_task_finished(task *finished, const message *result)
{
    step_task *own = (step_task *)finished;
    runs *self = own->active->owner;
    if (finished->role == ROLE_EXECUTOR && field_flag(result->head, "schema_changed"))
        source_refresh_soon(self->on.known, source_with_id(self->on.known, finished->source_id));
    upload *begun = upload_find(own, field_integer(result->head, "lease", 0));
    if (field_integer(result->head, "groups", 0) > (begun ? begun->grouped.pieces : 0)) {
        /* Some went to an earlier broker, or were lost on the way. */
        dispatcher_restart(self->on.workers, finished);
        return;
    }
    arrival arrived = {own, result, read_result(own, result), begun};
    step_task_audit(own, arrived.result);
    failure why;
    if (!arrived.result->error && !keep_parts(&arrived, &why)) {
        step_result_destroy(&arrived.result);
        arrived.result = step_result_of_failure(&why);
    }
    if (arrived.result->error || !arrived.large) {
        apply(own, arrived.result);
        return;
    }
    upload_drop_groups(arrived.large);
    own->storing = arrived.large->result = arrived.result;
    upload_then(arrived.large, on_parts_stored, NULL);
}
