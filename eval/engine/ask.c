#include "eval/engine/ask.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/data/rows.h"
#include "eval/engine/execute.h"
#include "eval/engine/outcome.h"
#include "eval/engine/pipeline.h"
#include <math.h>
#include <time.h>

enum { DEFAULT_PARALLEL = 8, PROVIDER_ERRORS_MAX = 5 };

typedef struct {
    const json_t *rows;
    const json_t *submissions;
    size_t provider_errors; /* in a row */
} asking;

/* The idempotency key covers the whole request, so a changed one is a new run and no conflict. */
static json_t *question_submission(const workspace *place, const json_t *row, const json_t *fields,
                                   const char *evaluation)
{
    json_t *request = json_deep_copy(fields);
    fields_copy(request, row, NAMES("question"));
    if (*field_text(row, "evidence"))
        fields_copy(request, row, NAMES("evidence"));
    json_t *submission = submission_new(place, row, request);
    AUTO_BUFFER buffer identity = {0};
    buffer_append_text(&identity, field_text(row, "key"));
    json_append(&identity, request);
    digest key = digest_hmac(evaluation, identity.data, identity.size);
    field_set_text(request, "idempotency_key", key.hex);
    return submission;
}

static double epoch_ms(const json_t *run, const char *name)
{
    struct tm parts = {0};
    const char *seconds = strptime(field_text_or(run, name, ""), "%Y-%m-%dT%H:%M:", &parts);
    return seconds ? 1000 * ((double)timegm(&parts) + strtod(seconds, NULL)) : 0;
}

/* Schema recall is about the first prompt: a repair may be shown more. */
static void read_trace(json_t *work, const json_t *trace)
{
    json_t *models = json_object();
    size_t index;
    json_t *stage;
    json_array_foreach (trace, index, stage) {
        if (!text_in(field_text_or(stage, "stage", ""), NAMES("plan", "repair")))
            continue;
        if (!field(work, "tables"))
            fields_copy(work, stage, NAMES("tables"));
        if (field_flag(stage, "cache_hit"))
            field_set_flag(work, "cached", true);
        if (field_text(stage, "model"))
            field_set_flag(models, field_text(stage, "model"), true);
    }
    json_object_set_new(work, "models", object_keys(models));
    json_decref(models);
}

static json_t *work_of(const json_t *run)
{
    json_t *work = json_object();
    field_set(work, "run", field(run, "id"));
    field_set(work, "confidence", field(field(run, "answer"), "confidence"));
    fields_copy(work, run, NAMES("usage"));
    field_set_integer(work, "ms",
                      llround(epoch_ms(run, "finished_at") - epoch_ms(run, "created_at")));
    read_trace(work, field(run, "trace"));
    return work;
}

/* Such a run may date from before an interruption, and its key would find it for ever. Without the
 * key, the same request is a new run. */
static bool ask_again(void *context, size_t index, const message *reply)
{
    const asking *self = context;
    const char *kind = field_text_or(field(field(reply->head, "run"), "error"), "kind", "");
    if (!text_in(kind, NAMES(KIND_PROVIDER_ERROR, KIND_CANCELLED, KIND_WORKER_LOST)))
        return false;
    json_object_del(field(json_array_get(self->submissions, index), "request"), "idempotency_key");
    return true;
}

/* A refused request, a bad option or a model that is down says nothing about accuracy. */
static bool measures_the_model(asking *self, const message *reply, failure *why)
{
    const json_t *run = field(reply->head, "run");
    const json_t *error = field(run ? run : reply->head, "error");
    const char *kind = field_text_or(error, "kind", "");
    self->provider_errors = text_equal(kind, KIND_PROVIDER_ERROR) ? self->provider_errors + 1 : 0;
    if (!run || text_in(kind, NAMES(KIND_INVALID_REQUEST, KIND_QUOTA_EXCEEDED)) ||
        self->provider_errors == PROVIDER_ERRORS_MAX ||
        self->provider_errors == json_array_size(self->rows))
        return failure_from_json(why, error);
    return true;
}

static bool record_answer(void *context, size_t index, const message *reply, failure *why)
{
    asking *self = context;
    if (!measures_the_model(self, reply, why))
        return false;
    const json_t *run = field(reply->head, "run");
    json_t *row = json_array_get(self->rows, index);
    json_t *prediction = outcome_planned(run);
    outcome_record(prediction, reply);
    json_object_set_new(row, "prediction", prediction);
    json_object_set_new(row, "work", work_of(run));
    return true;
}

bool ask_questions(workspace *place, const json_t *rows, const json_t *request,
                   const char *evaluation, failure *why)
{
    /* Prompts for one database start alike, which a model server's prefix cache rewards. */
    json_auto_t *ordered = rows_sorted(rows, "db");
    json_auto_t *submissions = json_array();
    for (size_t index = 0; index < json_array_size(ordered); index++) {
        const json_t *row = json_array_get(ordered, index);
        json_array_append_new(submissions, question_submission(place, row, request, evaluation));
    }
    asking state = {.rows = ordered, .submissions = submissions};
    size_t window = (size_t)field_integer(place->given->flags, "parallel", DEFAULT_PARALLEL);
    window = window < json_array_size(rows) ? window : json_array_size(rows);
    pipeline questions = {"questions",   "submit", submissions, window,
                          record_answer, &state,   ask_again};
    return pipeline_run(&questions, place->broker, why);
}
