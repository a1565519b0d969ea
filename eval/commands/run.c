/* askq eval run. */
#include "client/console/terminal.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/commands/commands.h"
#include "eval/configurations.h"
#include "eval/data/rows.h"
#include "eval/engine/ask.h"
#include "eval/engine/execute.h"
#include "eval/engine/knowledge.h"
#include "eval/report/report.h"
#include <string.h>
#include <unistd.h>

enum { RESUME_MAX_BYTES = 4096, RESUME_MODE = 0600 };

typedef struct {
    const arguments *given;
    eval_dataset dataset;
    json_t *request;
    row_store questions; /* all of the dataset's */
    scoring scored;      /* those that are asked */
    char *report_path;
    char *resume_path;
    workspace place;
} evaluation;

static void evaluation_release(evaluation *self)
{
    workspace_close(&self->place);
    dataset_release(&self->dataset);
    json_decref(self->request);
    scoring_release(&self->scored);
    row_store_release(&self->questions);
    free(self->report_path);
    free(self->resume_path);
}

static bool evaluation_prepare(evaluation *self, failure *why)
{
    const arguments *given = self->given;
    self->request = configuration_request(given->config, &given->options, why);
    if (!self->request || !arguments_dataset(given, &self->dataset, why) ||
        !dataset_questions(&self->dataset, &self->questions, why))
        return false;
    /* Each of these questions is an example too, so with examples no model would be asked. */
    if (given->reviewed && !field(field(self->request, "options"), "examples"))
        field_set_integer(field(self->request, "options"), "examples", 0);
    self->dataset.split = text_copy(given->split);
    self->dataset.seed = given->seed;
    self->report_path = given->output
                            ? text_copy(given->output)
                            : text_format("eval-%s-%s.json", self->dataset.name, given->config);
    self->resume_path = text_format("%s.resume", self->report_path);
    return workspace_open(&self->place, given, &self->dataset, NEEDS_MODEL, why);
}

/* The broker keeps the runs, so resuming needs only the id behind their idempotency keys. Writing
 * it also shows, before any model is paid, that the report can be written. The caller frees it. */
static char *claim_id(const evaluation *self, failure *why)
{
    AUTO_BUFFER buffer id = {0};
    if (self->given->id) {
        buffer_append_text(&id, self->given->id);
    } else if (file_read(self->resume_path, RESUME_MAX_BYTES, &id, why)) {
        say(stderr, STYLE_DIM, "Resuming. To start afresh, remove %s\n", self->resume_path);
    } else {
        digest fresh = digest_random();
        buffer_append_text(&id, fresh.hex);
    }
    bool kept = file_replace(self->resume_path, buffer_text(&id), id.size, RESUME_MODE, why);
    return kept ? buffer_take(&id) : NULL;
}

static bool ask_resumably(evaluation *self, failure *why)
{
    AUTO_FREE char *id = claim_id(self, why);
    if (!id)
        return false;
    if (ask_questions(&self->place, &self->scored.usable, self->request, id, why))
        return true;
    if (text_in(why->kind, NAMES(KIND_CANCELLED, KIND_NO_BROKER, KIND_OVERLOADED)))
        return fail(why, why->kind, "%s. The same command resumes the evaluation", why->message);
    /* The cure may be another model, whose runs must not join these. The cache has the replies. */
    unlink(self->resume_path);
    return false;
}

/* A new {"offered", "refused"}, or JSON's null for a configuration with no examples. */
static json_t *prepare_knowledge(evaluation *self, const row_list *questions, failure *why)
{
    if (!knowledge_add_descriptions(&self->place, why))
        return NULL;
    if (field_integer(field(self->request, "options"), "examples", 1) == 0)
        return json_null();
    const char *database = self->scored.usable.items[0]->db;
    return knowledge_prepare_examples(&self->place, questions, database, why);
}

static bool measure(evaluation *self, eval_report *out, failure *why)
{
    AUTO_ROWS row_list questions = row_store_list(&self->questions);
    AUTO_ROWS row_list ordered =
        rows_in_seeded_order(&questions, self->dataset.seed, self->dataset.split);
    size_t limit = self->given->sample > 0 ? (size_t)self->given->sample : SIZE_MAX;
    if (!execute_gold(&self->place, &ordered, limit, &self->scored, why))
        return false;
    json_auto_t *examples = prepare_knowledge(self, &questions, why);
    if (!examples || !ask_resumably(self, why))
        return false;
    judge_rows(&self->place, &self->scored.usable);
    *out = report_new("run", &self->dataset, &self->scored.usable, &self->scored.skipped);
    field_set_text(out->document, "configuration", self->given->config);
    field_set(out->document, "request", self->request);
    field_set(out->document, "examples", examples);
    return true;
}

static void store_as_latest(const evaluation *self, const json_t *report)
{
    buffer text = {0};
    json_append(&text, report);
    AUTO_BYTES bytes *part = bytes_from_buffer(&text);
    message *request = message_new("report.put");
    message_add_part(request, part);
    if (self->place.user_tenant)
        field_set_text(request->head, "tenant", self->place.user_tenant);
    failure why;
    AUTO_MESSAGE message *reply = connection_call(self->place.broker, &request, &why);
    if (!reply) {
        say(stderr, STYLE_WARNING, "warning: the report is not stored for GET /eval/latest: %s\n",
            why.message);
    }
}

bool eval_run(const arguments *given, int *exit_status, failure *why)
{
    __attribute__((cleanup(evaluation_release))) evaluation self = {.given = given};
    AUTO_REPORT eval_report report = {0};
    if (!evaluation_prepare(&self, why) || !measure(&self, &report, why) ||
        !report_deliver(&report, self.report_path, given, exit_status, why))
        return false;
    store_as_latest(&self, report.document);
    unlink(self.resume_path);
    return true;
}
