#include "broker/run/view.h"
#include "broker/run/outcome.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/plan.h"
#include <math.h>
#include <string.h>

enum { HISTORY_MAX = 5, HISTORY_PLAN_MAX_BYTES = 64 << 10, SUMMARY_TEXT_MAX_BYTES = 1000 };

static const char *const header_fields[] = {"format",    "columns",   "types",
                                            "row_count", "truncated", NULL};

/* While a run is unfinished, its newest plan is the one to watch. */
static const candidate *shown_candidate(const run *self)
{
    if (run_is_decided(self))
        return &self->candidates[run_choose(self).chosen];
    size_t index = self->candidate_count - 1;
    while (index > 0 && !self->candidates[index].plan)
        index--;
    return &self->candidates[index];
}

json_t *run_answer_header(const run *self)
{
    if (!run_is_decided(self) || text_equal(run_state_name(self), "failed"))
        return NULL;
    return candidate_answer(shown_candidate(self));
}

static int attempts_of(const work *item)
{
    bool was_worked_on =
        item->running || field(item->result, "ms") ||
        text_equal(field_text(field(item->result, "error"), "kind"), KIND_WORKER_LOST);
    return item->losses + was_worked_on;
}

static int most_attempts(const run *self)
{
    int most = 0;
    for (size_t i = 0; i < self->candidate_count; i++) {
        for (size_t item = 0; item < self->candidates[i].item_count; item++) {
            int attempts = attempts_of(&self->candidates[i].items[item]);
            most = attempts > most ? attempts : most;
        }
    }
    return most;
}

static const char *step_state_name(const work *step)
{
    switch (step->state) {
    case WORK_IDLE:
    case WORK_WANTED:
        break;
    case WORK_SUCCESS:
        return "success";
    case WORK_FAILED:
        return "failed";
    case WORK_SKIPPED:
        return "skipped";
    }
    return step->running ? "executing" : "pending";
}

static json_t *step_view(const candidate *shown, size_t index)
{
    static const char *const from_block[] = {"id", "type", NULL};
    static const char *const from_result[] = {"error", "reused", NULL};
    const json_t *block = plan_block(shown->plan, index);
    const work *step = &shown->items[WORK_STEPS + index];
    const work *refusal = candidate_failure(shown);
    if (refusal && json_equal(field(refusal->result, "step"), field(block, "id")))
        step = refusal;

    const json_t *header = json_array_get(field(step->result, "outputs"), 0);
    json_t *view = json_object();
    fields_copy(view, block, from_block);
    field_set_text(view, "state", step_state_name(step));
    field_set_integer(view, "attempts", attempts_of(step));
    field_set(view, "row_count", field(header, "row_count"));
    field_set_flag(view, "truncated", field_flag(header, "truncated"));
    field_set(view, "ms", field(step->result, "ms"));
    fields_copy(view, step->result, from_result);
    if (!block_is_query(block))
        field_set_text(view, "stdout", field_text_or(step->result, "stdout", ""));
    return view;
}

static void set_queries(json_t *view, const json_t *plan)
{
    AUTO_BUFFER buffer joined = {0};
    for (size_t i = 0; i < plan_block_count(plan); i++) {
        if (!block_is_query(plan_block(plan, i)))
            continue;
        if (joined.size)
            buffer_append_text(&joined, "\n\n");
        buffer_append_text(&joined, field_text(plan_block(plan, i), "sql"));
    }
    field_set_text(view, "sql", joined.data);
}

/* NaN when there is none. */
static double confidence_of(const run *self, const char **source)
{
    choice made = run_choose(self);
    *source = "agreement";
    if (made.agreeing > 0)
        return (double)made.agreeing / (double)self->limits.candidates;
    const json_t *planned = self->candidates[made.chosen].items[WORK_PLAN].result;
    double stated = field_number(planned, "confidence", NAN);
    *source = isnan(stated) ? NULL : "model";
    return stated;
}

static json_t *answer_view(const run *self, const json_t *header, bool with_working)
{
    const candidate *shown = shown_candidate(self);
    const json_t *planned = shown->items[WORK_PLAN].result;
    json_t *answer = json_object();
    fields_copy(answer, header, header_fields);
    if (with_working) {
        json_auto_t *none = json_array();
        json_t *tables = field(planned, "tables_used");
        set_queries(answer, shown->plan);
        field_set(answer, "rationale", field(planned, "rationale"));
        field_set(answer, "tables_used", tables ? tables : none);
    } else {
        json_object_del(answer, "columns");
        json_object_del(answer, "types");
    }
    const char *source;
    field_set(answer, "caption", field(shown->items[WORK_CAPTION].result, "caption"));
    field_set_number(answer, "confidence", confidence_of(self, &source));
    field_set_text(answer, "confidence_source", source);
    return answer;
}

static bool has_name(const json_t *artifacts, const char *name)
{
    size_t index;
    json_t *each;
    json_array_foreach (artifacts, index, each) {
        if (text_equal(field_text(each, "name"), name))
            return true;
    }
    return false;
}

json_t *run_artifacts(const run *self)
{
    const candidate *shown = shown_candidate(self);
    json_t *artifacts = json_array();
    for (size_t item = WORK_STEPS; item < shown->item_count; item++) {
        size_t index;
        json_t *stored;
        json_array_foreach (field(shown->items[item].result, "artifacts"), index, stored) {
            json_t *artifact = json_copy(stored);
            while (has_name(artifacts, field_text(artifact, "name"))) {
                AUTO_FREE char *longer =
                    text_format("step-%zu-%s", item - WORK_STEPS + 1, field_text(artifact, "name"));
                field_set_text(artifact, "name", longer);
            }
            json_array_append_new(artifacts, artifact);
        }
    }
    return artifacts;
}

static json_t *artifacts_view(const run *self)
{
    json_t *artifacts = run_artifacts(self);
    size_t index;
    json_t *artifact;
    json_array_foreach (artifacts, index, artifact)
        json_object_del(artifact, "blob");
    return artifacts;
}

static const char *awaited_name(const candidate *owner, size_t item)
{
    static const char *const names[] = {"plan", "check", "check", "critique", "caption"};
    if (item >= WORK_STEPS)
        return block_is_query(plan_block(owner->plan, item - WORK_STEPS)) ? "query" : "python";
    return item == WORK_PLAN && owner->repair ? "repair" : names[item];
}

static const char *waiting_for(const run *self)
{
    for (size_t i = 0; i < self->candidate_count; i++) {
        for (size_t item = 0; item < self->candidates[i].item_count; item++) {
            if (self->candidates[i].items[item].state == WORK_WANTED)
                return awaited_name(&self->candidates[i], item);
        }
    }
    return "query"; /* a reopened run reads its queries' results back */
}

static json_t *common_view(const run *self, const broker_config *config, bool with_working)
{
    const json_t *header = run_answer_header(self);
    json_auto_t *error = run_error(self);
    json_auto_t *answer = header ? answer_view(self, header, with_working) : NULL;
    const json_t *followed = json_array_get(self->history, json_array_size(self->history) - 1);

    json_t *view = json_object();
    field_set_text(view, "id", self->id);
    field_set_text(view, "state", run_state_name(self));
    if (!self->finished)
        field_set_text(view, "waiting_for", waiting_for(self));
    field_set(view, "db", field(self->request, "db"));
    field_set(view, "question", field(self->request, "question"));
    field_set_text(view, "user", self->user);
    field_set(view, "follows", field(followed, "id"));
    field_set_text(view, "created_at", clock_format(self->created).text);
    field_set_text(view, "finished_at", self->finished ? clock_format(self->finished).text : NULL);
    field_set_integer(view, "attempts", most_attempts(self));
    field_set(view, "answer", answer);
    json_object_set_new(view, "artifacts", artifacts_view(self));
    json_object_set_new(view, "warnings",
                        run_warnings(self, field_number(answer, "confidence", NAN), config));
    field_set(view, "error", error);
    json_object_set_new(view, "usage", run_usage(self));
    return view;
}

static void set_beginning(json_t *view, const char *name, const char *text)
{
    if (text)
        json_object_set_new(view, name, json_text(text, strnlen(text, SUMMARY_TEXT_MAX_BYTES)));
}

json_t *run_summary(const run *self, const broker_config *config)
{
    json_t *view = common_view(self, config, false);
    set_beginning(view, "question", run_question(self));
    set_beginning(view, "sql", field_text(self->request, "sql"));
    return view;
}

static json_t *candidates_view(const run *self)
{
    static const char *const from_header[] = {"row_count", "truncated", "digest", NULL};
    json_t *list = json_array();
    for (size_t i = 0; i < self->candidate_count; i++) {
        const candidate *each = &self->candidates[i];
        const work *failed = candidate_failure(each);
        json_t *view = json_object();
        set_queries(view, each->plan);
        field_set_flag(view, "repair", each->repair != NULL);
        field_set_flag(view, "chosen", run_is_decided(self) && each == shown_candidate(self));
        field_set(view, "error", failed ? field(failed->result, "error") : NULL);
        fields_copy(view, candidate_answer(each), from_header);
        json_array_append_new(list, view);
    }
    return list;
}

json_t *run_view(const run *self, const broker_config *config)
{
    const candidate *shown = shown_candidate(self);
    json_t *view = common_view(self, config, true);
    json_t *refused_plan =
        field(run_question(self) ? shown->items[WORK_PLAN].result : self->request, "plan");
    field_set(view, "plan", shown->plan ? shown->plan : refused_plan);
    json_t *steps = json_array();
    for (size_t i = 0; i < plan_block_count(shown->plan); i++)
        json_array_append_new(steps, step_view(shown, i));
    json_object_set_new(view, "steps", steps);
    if (self->candidate_count > 1)
        json_object_set_new(view, "candidates", candidates_view(self));
    json_object_set_new(view, "trace", run_trace(self));
    return view;
}

json_t *run_show_step(const run *self, const char *step_id, json_t *view, failure *why)
{
    const candidate *shown = shown_candidate(self);
    for (size_t i = 0; i < plan_block_count(shown->plan); i++) {
        const json_t *block = plan_block(shown->plan, i);
        if (!text_equal(field_text(block, "id"), step_id))
            continue;
        json_t *header = json_array_get(field(shown->items[WORK_STEPS + i].result, "outputs"), 0);
        if (!header) {
            fail(why, KIND_NOT_FOUND, "step %s has no result", step_id);
            return NULL;
        }
        json_t *answer = json_pack("{ss}", "format", "table");
        fields_copy(answer, header, header_fields);
        field_set(answer, "sql", field(block, "sql"));
        json_object_set_new(view, "answer", answer);
        return header;
    }
    fail(why, KIND_NOT_FOUND, "run %s has no step named %s", self->id, step_id);
    return NULL;
}

json_t *run_history_after(const run *self)
{
    json_t *history = self->history ? json_copy(self->history) : json_array();
    json_auto_t *error = run_error(self);
    json_t *entry = json_pack("{ss}", "id", self->id);
    field_set(entry, "question", field(self->request, "question"));
    json_t *plan = shown_candidate(self)->plan;
    AUTO_BYTES bytes *packed = plan ? pack_document(plan) : NULL;
    field_set(entry, "plan", bytes_size(packed) <= HISTORY_PLAN_MAX_BYTES ? plan : NULL);
    field_set(entry, "error", error);
    json_array_append_new(history, entry);
    if (json_array_size(history) > HISTORY_MAX)
        json_array_remove(history, 0);
    return history;
}
