#include "broker/run/record.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/plan.h"
#include <stdio.h>
#include <string.h>

enum { RECORD_VERSION = 1 };

/* Every run is written at least twice, so the record goes straight to MessagePack with no JSON
 * value in between. */

static void pack_text(msgpack_packer *packer, const char *text)
{
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static void pack_text_field(msgpack_packer *packer, const char *name, const char *text)
{
    pack_text(packer, name);
    pack_text(packer, text);
}

static void pack_integer_field(msgpack_packer *packer, const char *name, int64_t value)
{
    pack_text(packer, name);
    msgpack_pack_int64(packer, value);
}

static void pack_json(msgpack_packer *packer, const json_t *value)
{
    pack_append(packer->data, value ? value : json_null());
}

static void pack_json_field(msgpack_packer *packer, const char *name, const json_t *value)
{
    pack_text(packer, name);
    pack_json(packer, value);
}

/* A work item is [state, losses, result]. */
static void pack_candidate(msgpack_packer *packer, const candidate *self)
{
    msgpack_pack_map(packer, 2);
    pack_json_field(packer, "repair", self->repair);
    pack_text(packer, "items");
    msgpack_pack_array(packer, self->item_count);
    for (const work *item = self->items; item < self->items + self->item_count; item++) {
        msgpack_pack_array(packer, 3);
        msgpack_pack_int(packer, (int)item->state);
        msgpack_pack_int(packer, item->losses);
        pack_json(packer, item->result);
    }
}

bytes *run_to_record(const run *self)
{
    enum { FIELD_COUNT = 19, USUAL_BYTES = 1000 };
    buffer out = {0};
    buffer_reserve(&out, USUAL_BYTES);
    msgpack_packer packer = pack_into(&out);
    msgpack_pack_map(&packer, FIELD_COUNT);
    pack_integer_field(&packer, "v", RECORD_VERSION);
    pack_text_field(&packer, "id", self->id);
    pack_text_field(&packer, "tenant", self->tenant);
    pack_text_field(&packer, "user", self->user);
    pack_text_field(&packer, "source", self->source_id);
    pack_json_field(&packer, "request", self->request);
    pack_json_field(&packer, "history", self->history);
    pack_json_field(&packer, "cached", self->cached);
    pack_integer_field(&packer, "row_cap", self->limits.row_cap);
    pack_integer_field(&packer, "timeout_us", self->limits.timeout);
    pack_integer_field(&packer, "voters", self->limits.candidates);
    pack_integer_field(&packer, "repairs", self->limits.repairs);
    pack_integer_field(&packer, "created_us", self->created);
    pack_integer_field(&packer, "deadline_us", self->deadline);
    pack_integer_field(&packer, "finished_us", self->finished);
    pack_integer_field(&packer, "tokens", self->tokens);
    pack_json_field(&packer, "started", json_boolean(self->started));
    pack_json_field(&packer, "stop", self->stop);
    pack_text(&packer, "candidates");
    msgpack_pack_array(&packer, self->candidate_count);
    for (size_t i = 0; i < self->candidate_count; i++)
        pack_candidate(&packer, &self->candidates[i]);
    return bytes_from_buffer(&out);
}

static work read_work(const json_t *stored)
{
    json_int_t state = json_integer_value(json_array_get(stored, 0));
    json_t *result = json_array_get(stored, 2);
    return (work){
        .state = state >= WORK_IDLE && state <= WORK_SKIPPED ? (work_state)state : WORK_IDLE,
        .losses = (int)json_integer_value(json_array_get(stored, 1)),
        .result = json_is_object(result) ? json_incref(result) : NULL,
    };
}

static bool read_candidate(run *self, const json_t *stored)
{
    const json_t *items = field(stored, "items");
    candidate *added = run_add_candidate(self, field(stored, "repair"));
    added->items[WORK_PLAN] = read_work(json_array_get(items, WORK_PLAN));
    if (added->items[WORK_PLAN].state == WORK_SUCCESS) {
        json_auto_t *requested = run_requested_plan(self);
        json_t *plan = requested ? requested : field(added->items[WORK_PLAN].result, "plan");
        failure why;
        if (!plan_check(plan, &why))
            return false;
        candidate_set_plan(added, plan);
    }
    for (size_t item = WORK_PLAN + 1; item < added->item_count; item++)
        added->items[item] = read_work(json_array_get(items, item));
    return true;
}

static bool read_run(run *self, const json_t *stored)
{
    snprintf(self->id, sizeof self->id, "%s", field_text_or(stored, "id", ""));
    self->tenant = text_copy(field_text_or(stored, "tenant", ""));
    self->user = text_copy(field_text_or(stored, "user", ""));
    self->source_id = text_copy(field_text_or(stored, "source", ""));
    self->request = json_incref(field(stored, "request"));
    self->history = json_incref(field(stored, "history"));
    self->cached = json_incref(field(stored, "cached"));
    self->limits = (run_limits){
        .row_cap = field_integer(stored, "row_cap", 0),
        .timeout = field_integer(stored, "timeout_us", 0),
        .candidates = field_integer(stored, "voters", 0),
        .repairs = field_integer(stored, "repairs", 0),
    };
    self->created = field_integer(stored, "created_us", 0);
    self->deadline = field_integer(stored, "deadline_us", 0);
    self->finished = field_integer(stored, "finished_us", 0);
    self->tokens = field_integer(stored, "tokens", 0);
    self->started = field_flag(stored, "started");
    self->stop = json_incref(field(stored, "stop"));

    size_t index;
    json_t *each;
    json_array_foreach (field(stored, "candidates"), index, each) {
        if (!read_candidate(self, each))
            return false;
    }
    return self->limits.candidates >= 1 && (size_t)self->limits.candidates <= self->candidate_count;
}

run *run_from_record(const bytes *record)
{
    if (!record)
        return NULL;
    failure why;
    json_auto_t *stored = unpack_document(bytes_data(record), bytes_size(record), &why);
    run *self = NEW(run);
    if (!read_run(self, stored))
        run_destroy(&self);
    return self;
}
