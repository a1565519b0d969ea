#include "broker/runs/logic/view.h"
#include "broker/runs/logic/doubts.h"
#include "broker/runs/logic/mends.h"
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/probes.h"
#include "broker/runs/logic/working.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/text.h"
#include "common/text_cut.h"
#include "proto/chart/chart.h"
#include "proto/pack.h"
#include <math.h>
#include <string.h>

enum { HISTORY_MAX = 5, HISTORY_PLAN_MAX_BYTES = 64 << 10, SUMMARY_TEXT_MAX_BYTES = 1000 };

/* Until the answer is decided, the newest plan is the one to watch. */
static const candidate *shown_candidate(const run *self)
{
    if (run_is_decided(self))
        return run_choose(self).chosen;
    const candidate *newest = run_last_candidate(self);
    while (newest > self->candidates.items && !newest->plan)
        newest--;
    return newest;
}

const step_output *run_answer(const run *self)
{
    if (!run_is_decided(self) || run_state_of(self) == RUN_FAILED)
        return NULL;
    return candidate_answer(self, shown_candidate(self));
}

/* Hands `value` over; NULL is stored as null. */
static void set_new(json_t *view, const char *name, json_t *value)
{
    json_object_set_new(view, name, value ? value : json_null());
}

static int64_t attempts_of(const step *self)
{
    const step_result *result = self->result;
    bool was_lost = self->state == STEP_FAILED && failure_is(result->error, KIND_WORKER_LOST);
    return self->losses + (self->state == STEP_RUNNING || was_lost || (result && result->ms >= 0));
}

static int64_t most_attempts(const run *self)
{
    int64_t most = 0;
    for (size_t i = 0; i < self->steps.count; i++) {
        int64_t attempts = attempts_of(&self->steps.items[i]);
        most = attempts > most ? attempts : most;
    }
    return most;
}

static json_t *row_count_of(const step_output *output)
{
    return output && output->row_count >= 0 ? json_integer(output->row_count) : NULL;
}

static json_t *block_view(const run *self, const candidate *shown, int64_t number)
{
    const planned_block *block = run_block_of(self, run_step(self, number));
    const step *refusal = candidate_failure(self, shown);
    if (refusal && text_equal(refusal->result->block, block->id))
        number = refusal - self->steps.items;
    const step *doing = run_step(self, number);
    const step_result *result = run_result_at(self, number);
    const step_output *output = step_first_output(doing);

    json_t *view = json_object();
    field_set_text(view, "id", block->id);
    field_set_text(view, "type", block_type_name(block->type));
    if (block->type == BLOCK_QUERY && self->others.count > 0)
        field_set_text(view, "db", run_db_of(self, doing));
    field_set_text(view, "state", step_state_shown(doing->state));
    field_set_integer(view, "attempts", attempts_of(doing));
    set_new(view, "row_count", row_count_of(output));
    field_set_flag(view, "truncated", output && output->truncated);
    set_new(view, "ms", result->ms >= 0 ? json_real(result->ms) : NULL);
    if (result->error)
        set_new(view, "error", failure_to_json(result->error));
    if (result->basis)
        field_set(view, "basis", result->basis);
    if (doing->reused)
        field_set_flag(view, "reused", true);
    if (block->type == BLOCK_PYTHON)
        field_set_text(view, "stdout", result->printed ? result->printed : "");
    return view;
}

static void set_queries(json_t *view, const run *self, const candidate *shown)
{
    AUTO_BUFFER buffer joined = {0};
    for (int64_t number = shown->first_block; number < candidate_end(shown); number++) {
        const char *sql = run_sql_of(self, run_step(self, number));
        if (!sql)
            continue;
        if (joined.size)
            buffer_append_text(&joined, "\n\n");
        buffer_append_text(&joined, sql);
    }
    field_set_text(view, "sql", joined.data);
}

/* What is left of a confidence. Fewer than half of the queries that rules made to run were right in
 * a trial, against about two thirds of those that ran as written. */
static double share_of_trust(const run *self, const candidate *chosen)
{
    static const double after_mend = 0.7;
    static const double after_doubt = 0.5;
    return (candidate_is_mended(self, chosen) ? after_mend : 1) *
           (candidate_doubts(self, chosen).repairable > 0 ? after_doubt : 1);
}

/* NaN when there is none. */
static double confidence_of(const run *self, const char **origin)
{
    choice made = run_choose(self);
    *origin = "agreement";
    if (made.agreeing > 0)
        return share_of_trust(self, made.chosen) * (double)made.agreeing /
               (double)self->limits.voters;
    double stated = run_result_at(self, made.chosen->planning)->confidence;
    *origin = stated >= 0 ? "model" : NULL;
    return stated >= 0 ? share_of_trust(self, made.chosen) * stated : NAN;
}

static void set_chart(json_t *view, const step_output *output)
{
    AUTO_CHART chart implied = chart_of_format(output->format, json_array_size(output->columns));
    if (output->chart)
        field_set(view, "chart", output->chart);
    else if (implied.kind != CHART_NONE)
        set_new(view, "chart", shape_to_json(&chart_shape, &implied));
}

static json_t *table_view(const run *self, const step_output *output, bool with_columns)
{
    json_t *view = json_object();
    field_set_text(view, "format", output->format[0] ? output->format : "table");
    if (with_columns) {
        field_set(view, "columns", output->columns);
        field_set(view, "types", output->types);
        if (output->meanings)
            field_set(view, "meanings", output->meanings);
        if (self->timezone)
            field_set_text(view, "timezone", self->timezone);
        set_chart(view, output);
    }
    set_new(view, "row_count", row_count_of(output));
    field_set_flag(view, "truncated", output->truncated);
    return view;
}

static json_t *answer_view(const run *self, const step_output *output, bool with_working)
{
    const candidate *shown = shown_candidate(self);
    json_t *answer = table_view(self, output, with_working);
    if (with_working) {
        const step_result *planned = run_result_at(self, shown->planning);
        json_t *tables = json_array();
        for (size_t i = 0; i < planned->tables_used.count; i++)
            json_array_append_new(tables, json_string(planned->tables_used.items[i]));
        set_queries(answer, self, shown);
        field_set_text(answer, "rationale", planned->rationale);
        set_new(answer, "tables_used", tables);
        json_auto_t *definitions = run_definitions(self, shown);
        if (json_array_size(definitions) > 0 || (self->request.question && self->limits.doubts))
            field_set(answer, "definitions", definitions);
    }
    if (run_result_at(self, shown->planning)->is_verified)
        field_set_flag(answer, "verified", true);
    const char *origin;
    field_set_text(answer, "caption", run_result_at(self, shown->caption)->caption);
    field_set_number(answer, "confidence", confidence_of(self, &origin));
    field_set_text(answer, "confidence_source", origin);
    return answer;
}

static bool has_name(const json_t *artifacts, const char *name)
{
    size_t index;
    json_t *each;
    json_array_foreach (artifacts, index, each)
        if (text_equal(field_text(each, "name"), name))
            return true;
    return false;
}

static void list_artifact(json_t *artifacts, const step_artifact *made, int64_t block)
{
    AUTO_FREE char *name = text_copy(made->name);
    while (has_name(artifacts, name)) {
        AUTO_FREE char *taken = name;
        name = text_format("step-%d-%s", (int)block + 1, taken);
    }
    json_t *view = json_object();
    field_set_text(view, "name", name);
    field_set_text(view, "media_type", made->media_type);
    field_set_integer(view, "bytes", made->part.size);
    json_array_append_new(artifacts, view);
}

json_t *run_artifacts(const run *self)
{
    const candidate *shown = shown_candidate(self);
    json_t *artifacts = json_array();
    for (int64_t number = shown->first_block; number < candidate_end(shown); number++) {
        const step_result *result = run_result_at(self, number);
        for (size_t i = 0; i < result->artifacts.count; i++)
            list_artifact(artifacts, &result->artifacts.items[i], number - shown->first_block);
    }
    return artifacts;
}

const step_artifact *run_artifact_at(const run *self, size_t index)
{
    const candidate *shown = shown_candidate(self);
    for (int64_t number = shown->first_block; number < candidate_end(shown); number++) {
        const step_result *result = run_result_at(self, number);
        if (index < result->artifacts.count)
            return &result->artifacts.items[index];
        index -= result->artifacts.count;
    }
    return NULL;
}

static const char *waiting_for(const run *self)
{
    /* With no open step, a reopened run is reading its queries' results back. */
    const step *first = run_first_open_step(self);
    return step_traits_of(first ? first->kind : STEP_QUERY)->waiting_for;
}

static json_t *names_of_others(const run *self)
{
    json_t *names = json_array();
    for (size_t i = 0; i < self->others.count; i++)
        json_array_append_new(names, json_string(self->others.items[i].name));
    return names;
}

static json_t *common_view(const run *self, const broker_config *config, bool with_working)
{
    const step_output *answer = run_answer(self);
    const json_t *followed = json_array_get(self->history, json_array_size(self->history) - 1);
    const char *origin;
    double confidence = answer ? confidence_of(self, &origin) : NAN;

    json_t *view = json_object();
    field_set_text(view, "id", self->id);
    field_set_text(view, "state", run_state_names[run_state_of(self)]);
    if (!self->finished)
        field_set_text(view, "waiting_for", waiting_for(self));
    field_set_text(view, "db", self->request.db);
    if (self->others.count > 0)
        set_new(view, "also", names_of_others(self));
    field_set_text(view, "question", self->request.question);
    if (self->request.saved) {
        field_set_text(view, "saved", self->request.saved);
        field_set_text(view, "description", self->request.description);
        field_set_text(view, "schedule", self->request.schedule);
    }
    field_set_text(view, "user", self->user);
    field_set(view, "follows", field(followed, "id"));
    field_set_text(view, "created_at", clock_format(self->created).text);
    field_set_text(view, "finished_at", self->finished ? clock_format(self->finished).text : NULL);
    field_set_integer(view, "attempts", most_attempts(self));
    set_new(view, "answer", answer ? answer_view(self, answer, with_working) : NULL);
    set_new(view, "artifacts", run_artifacts(self));
    set_new(view, "warnings", run_warnings(self, answer, confidence, config));
    set_new(view, "error", run_error(self));
    set_new(view, "usage", run_usage(self));
    return view;
}

static void set_beginning(json_t *view, const char *name, const char *text)
{
    if (text)
        set_new(view, name, json_text(text, text_cut_size(text, SUMMARY_TEXT_MAX_BYTES)));
}

json_t *run_summary(const run *self, const broker_config *config)
{
    json_t *view = common_view(self, config, false);
    set_beginning(view, "question", self->request.question);
    set_beginning(view, "sql", self->request.sql);
    return view;
}

static json_t *candidate_view(const run *self, const candidate *shown, bool is_chosen)
{
    const failure *error = candidate_error(self, shown);
    const step_output *answer = candidate_answer(self, shown);
    json_t *view = json_object();
    set_queries(view, self, shown);
    field_set_flag(view, "repair", candidate_repair(self, shown) != NULL);
    field_set_flag(view, "chosen", is_chosen);
    set_new(view, "error", error ? failure_to_json(error) : NULL);
    if (answer) {
        set_new(view, "row_count", row_count_of(answer));
        field_set_flag(view, "truncated", answer->truncated);
    }
    if (answer && answer->digest)
        field_set_text(view, "digest", answer->digest);
    return view;
}

static json_t *candidates_view(const run *self, const candidate *shown)
{
    json_t *list = json_array();
    for (const candidate *each = self->candidates.items; each <= run_last_candidate(self); each++)
        json_array_append_new(list,
                              candidate_view(self, each, each == shown && run_is_decided(self)));
    return list;
}

static json_t *plan_view(const run *self, const candidate *shown)
{
    if (shown->plan)
        return candidate_plan_as_run(self, shown);
    return json_incref(self->request.question ? run_result_at(self, shown->planning)->plan
                                              : self->request.plan);
}

json_t *run_view(const run *self, const broker_config *config)
{
    const candidate *shown = shown_candidate(self);
    json_t *view = common_view(self, config, true);
    set_new(view, "plan", plan_view(self, shown));
    if (self->request.params)
        field_set(view, "params", self->request.params);
    json_t *blocks = json_array();
    for (int64_t number = shown->first_block; number < candidate_end(shown); number++)
        json_array_append_new(blocks, block_view(self, shown, number));
    set_new(view, "steps", blocks);
    if (self->candidates.count > 1)
        set_new(view, "candidates", candidates_view(self, shown));
    json_auto_t *probes = self->limits.probes > 0 ? run_probes_view(self) : NULL;
    if (json_array_size(probes) > 0)
        field_set(view, "probes", probes);
    set_new(view, "trace", run_trace(self));
    return view;
}

const step_output *run_show_block(const run *self, const char *block_id, json_t *view, failure *why)
{
    const candidate *shown = shown_candidate(self);
    for (int64_t number = shown->first_block; number < candidate_end(shown); number++) {
        const planned_block *block = run_block_of(self, run_step(self, number));
        if (!text_equal(block->id, block_id))
            continue;
        const step_output *output = step_first_output(run_step(self, number));
        if (!output) {
            fail(why, KIND_NOT_FOUND, "step %s has no result", block_id);
            return NULL;
        }
        json_t *answer = table_view(self, output, true);
        field_set_text(answer, "sql", run_sql_of(self, run_step(self, number)));
        set_new(view, "answer", answer);
        return output;
    }
    fail(why, KIND_NOT_FOUND, "run %s has no step named %s", self->id, block_id);
    return NULL;
}

json_t *run_history_after(const run *self)
{
    json_t *history = self->history ? json_copy(self->history) : json_array();
    json_auto_t *plan = plan_to_json(shown_candidate(self)->plan);
    AUTO_BYTES bytes *packed = plan ? pack_document(plan) : NULL;
    json_t *entry = json_object();
    field_set_text(entry, "id", self->id);
    field_set_text(entry, "question", self->request.question);
    AUTO_BYTES bytes *values = self->request.params ? pack_document(self->request.params) : NULL;
    bool fits = bytes_size(packed) + bytes_size(values) <= HISTORY_PLAN_MAX_BYTES;
    field_set(entry, "plan", fits ? plan : NULL);
    if (fits && values)
        field_set(entry, "params", self->request.params);
    set_new(entry, "error", run_error(self));
    const table_preview *first_rows =
        run_answer(self) ? run_result_at(self, candidate_end(shown_candidate(self)) - 1)->preview
                         : NULL;
    if (first_rows)
        set_new(entry, "preview", shape_to_json(&table_preview_shape, first_rows));
    json_array_append_new(history, entry);
    if (json_array_size(history) > HISTORY_MAX)
        json_array_remove(history, 0);
    return history;
}
