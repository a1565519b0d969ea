#include "planner/job.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "planner/visible_notes.h"
#include "proto/secrets.h"

static size_t unfinished;

size_t jobs_unfinished(void)
{
    return unfinished;
}

static bool do_task(job *self, json_t *result)
{
    if (fiber_is_cancelled())
        return job_fail_cancelled(self);
    if (self->kind->needs_source && !self->input.source)
        return fail(&self->why, KIND_INVALID_REQUEST, "The task \"%s\" needs a source.",
                    self->kind->name);
    return self->kind->body(self, result);
}

static void run(void *argument)
{
    job *self = argument;
    message *done = message_new("done");
    if (!do_task(self, done->head))
        json_object_set_new(done->head, "error", failure_to_json(&self->why));
    json_object_set_new(done->head, "usage", shape_to_json(&model_usage_shape, &self->spent));
    json_object_set_new(done->head, "usage_by_model", self->spent_by_model);
    json_object_set_new(done->head, "trace", self->trace);
    if (self->part)
        message_add_part(done, self->part);
    bytes_release(&self->part);
    task_finish(&self->task, &done);
    task_input_release(&self->input);
    free(self);
    unfinished--;
}

void job_start(task *started, const job_kind *kind)
{
    job *self = NEW(job);
    self->task = started;
    task_input_decode(task_fields(started), &self->input);
    const source_info *source = self->input.source;
    self->language = dialect_or_sql(source ? source->dialect : NULL);
    self->privacy = source ? source->options.privacy : PRIVACY_LEVEL_SCHEMA;
    self->trace = json_array();
    self->spent_by_model = json_object();
    self->kind = kind;
    self->fiber = fiber_spawn(run, self);
    task_set_data(started, self);
    unfinished++;
}

void job_cancel(task *cancelled)
{
    const job *self = task_data(cancelled);
    fiber_cancel(self->fiber);
}

static void add_call(model_usage *sum, int64_t input_tokens, int64_t output_tokens)
{
    sum->model_calls++;
    sum->input_tokens += input_tokens;
    sum->output_tokens += output_tokens;
}

void job_spend(job *self, const char *model_name, int64_t input_tokens, int64_t output_tokens)
{
    add_call(&self->spent, input_tokens, output_tokens);
    model_usage own;
    shape_decode(&model_usage_shape, field(self->spent_by_model, model_name), &own,
                 (shape_rules){.lenient = true}, NULL);
    add_call(&own, input_tokens, output_tokens);
    json_object_set_new(self->spent_by_model, model_name, shape_to_json(&model_usage_shape, &own));
}

bool job_fail_cancelled(job *self)
{
    return fail(&self->why, KIND_CANCELLED, "The task was cancelled.");
}

typedef struct {
    fiber_event answered;
    failure *why;
    message *reply;
    json_t *document;
} broker_answer;

static void on_reply(task *asker, const message *reply, void *argument)
{
    (void)asker;
    broker_answer *answer = argument;
    if (field(reply->head, "error")) {
        failure_from_json(answer->why, field(reply->head, "error"));
    } else {
        answer->reply = message_with("reply", json_copy(reply->head));
        for (size_t i = 0; i < reply->part_count; i++)
            message_add_part(answer->reply, message_part(reply, i));
    }
    fiber_event_signal(&answer->answered);
}

message *job_call(job *self, message **request)
{
    broker_answer answer = {.why = &self->why};
    if (!fiber_is_cancelled())
        task_call(self->task, request, on_reply, &answer);
    message_destroy(request);
    if (!fiber_wait(&answer.answered, FIBER_FOREVER)) {
        message_destroy(&answer.reply);
        job_fail_cancelled(self);
    }
    return answer.reply;
}

static void on_document(task *asker, json_t *document, const failure *why, void *argument)
{
    (void)asker;
    broker_answer *answer = argument;
    answer->document = json_incref(document);
    if (!document)
        *answer->why = *why;
    fiber_event_signal(&answer->answered);
}

static json_t *fetch_document(job *self, const source_info *source, const char *which)
{
    broker_answer answer = {.why = &self->why};
    json_auto_t *named = shape_to_json(&source_info_shape, source);
    if (!fiber_is_cancelled())
        task_fetch_document(self->task, named, which, on_document, &answer);
    if (fiber_wait(&answer.answered, FIBER_FOREVER))
        return answer.document;
    json_decref(answer.document);
    job_fail_cancelled(self);
    return NULL;
}

bool job_catalog(job *self, const source_info *source, source_catalog *out)
{
    json_auto_t *document = fetch_document(self, source, "catalog");
    if (!document || !catalog_decode(document, out, &self->why))
        return false;
    secrets_scrub(out);
    return true;
}

bool job_catalog_with_names(job *self, const source_info *source, source_catalog *out)
{
    json_auto_t *document = fetch_document(self, source, "names");
    __attribute__((cleanup(catalog_release))) source_catalog more = {0};
    if (!document || !catalog_decode(document, &more, &self->why) ||
        !job_catalog(self, source, out))
        return false;
    out->names = more.names;
    more.names.items = NULL;
    more.names.count = 0;
    return true;
}

bool job_notes(job *self, const source_info *source, source_notes *out)
{
    json_auto_t *document = fetch_document(self, source, "notes");
    if (!document || !notes_decode(document, out, &self->why))
        return false;
    /* Those of a source under grants have been sifted already. */
    if (!source_options_hide(&source->options) || source->options.grants || !source->notes[0])
        return true;
    source_catalog catalog;
    if (!job_catalog(self, source, &catalog)) {
        notes_release(out);
        return false;
    }
    notes_keep_visible(out, &catalog, &source->options);
    catalog_release(&catalog);
    return true;
}

json_t *job_add_stage(job *self, const char *name, int64_t started_us)
{
    int64_t took_us = clock_monotonic_us() - started_us;
    json_t *stage = json_object();
    field_set_text(stage, "stage", name);
    field_set_number(stage, "ms", (double)took_us / 1000);
    field_set_text(stage, "started_at", clock_format(clock_wall_us() - took_us).text);
    json_array_append_new(self->trace, stage);
    return stage;
}
