#include "eval/engine/ask.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/text.h"
#include "eval/data/rows.h"
#include "eval/engine/execute.h"
#include "eval/engine/pipeline.h"
#include "eval/engine/replies.h"

enum { PROVIDER_ERRORS_MAX = 5 };

typedef struct {
    const row_list *rows;
    const json_t *submissions;
    size_t provider_errors; /* in a row */
} asking;

/* The idempotency key covers the whole request, so a changed one is a new run and no conflict. */
static json_t *question_submission(const workspace *place, const eval_row *row,
                                   const json_t *fields, const char *evaluation)
{
    json_t *request = json_deep_copy(fields);
    field_set_text(request, "question", row->question);
    if (*row->evidence)
        field_set_text(request, "evidence", row->evidence);
    json_t *submission = submission_new(place, row, request);
    AUTO_BUFFER buffer identity = {0};
    buffer_append_text(&identity, row->key);
    json_append(&identity, request);
    digest key = digest_hmac(evaluation, identity.data, identity.size);
    field_set_text(request, "idempotency_key", key.hex);
    field_set_flag(request, "unlisted", true);
    return submission;
}

/* Such a run may date from before an interruption, and its key would find it for ever. Without the
 * key, the same request is a new run. */
static bool ask_again(void *context, size_t index, const message *reply)
{
    const asking *self = context;
    failure error;
    if (!reply_has_error(reply, &error) ||
        !text_in(error.kind, NAMES(KIND_PROVIDER_ERROR, KIND_CANCELLED, KIND_WORKER_LOST)))
        return false;
    json_object_del(field(json_array_get(self->submissions, index), "request"), "idempotency_key");
    return true;
}

/* A refused request, a bad option or a model that is down says nothing about accuracy. */
static bool measures_the_model(asking *self, const message *reply, failure *why)
{
    bool failed = reply_has_error(reply, why);
    self->provider_errors =
        failed && failure_is(why, KIND_PROVIDER_ERROR) ? self->provider_errors + 1 : 0;
    if (!failed)
        return true;
    return field(reply->head, "run") &&
           !text_in(why->kind, NAMES(KIND_INVALID_REQUEST, KIND_QUOTA_EXCEEDED)) &&
           self->provider_errors < PROVIDER_ERRORS_MAX && self->provider_errors < self->rows->count;
}

static bool record_answer(void *context, size_t index, const message *reply, failure *why)
{
    asking *self = context;
    if (!measures_the_model(self, reply, why))
        return false;
    reply_record_prediction(reply, self->rows->items[index]);
    return true;
}

bool ask_questions(workspace *place, const row_list *rows, const json_t *request,
                   const char *evaluation, failure *why)
{
    /* Prompts for one database start alike, which a model server's prefix cache rewards. */
    AUTO_ROWS row_list ordered = rows_sorted(rows, row_database);
    json_auto_t *submissions = json_array();
    for (size_t index = 0; index < ordered.count; index++) {
        const eval_row *row = ordered.items[index];
        json_array_append_new(submissions, question_submission(place, row, request, evaluation));
    }
    asking state = {.rows = &ordered, .submissions = submissions};
    size_t window = (size_t)place->given->parallel;
    window = window < rows->count ? window : rows->count;
    pipeline questions = {"questions",   "submit", submissions, window,
                          record_answer, &state,   ask_again};
    return pipeline_run(&questions, place->broker, why);
}
