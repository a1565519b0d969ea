/* askq eval run. */
#include "client/cli/show/terminal.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "eval/commands/commands.h"
#include "eval/data/dataset.h"
#include "eval/data/rows.h"
#include "eval/engine/ask.h"
#include "eval/engine/configurations.h"
#include "eval/engine/execute.h"
#include "eval/engine/knowledge.h"
#include "eval/report/report.h"
#include <string.h>
#include <unistd.h>

enum { RESUME_MAX_BYTES = 4096, RESUME_MODE = 0600 };

typedef struct {
    const arguments *given;
    const char *configuration;
    json_t *dataset;
    json_t *request;
    json_t *questions; /* all of the dataset's */
    char *report_path;
    char *resume_path;
    workspace place;
} evaluation;

static void evaluation_release(evaluation *self)
{
    workspace_close(&self->place);
    json_decref(self->dataset);
    json_decref(self->request);
    json_decref(self->questions);
    free(self->report_path);
    free(self->resume_path);
}

static bool evaluation_prepare(evaluation *self, failure *why)
{
    const json_t *flags = self->given->flags;
    self->configuration = field_text_or(flags, "config", "defaults");
    self->request = configuration_request(self->configuration, field(flags, "option"), why);
    self->dataset = self->request ? arguments_dataset(self->given, why) : NULL;
    self->questions = self->dataset ? dataset_questions(self->dataset, why) : NULL;
    if (!self->questions)
        return false;
    field_set_text(self->dataset, "split", field_text_or(flags, "split", "all"));
    field_set_integer(self->dataset, "seed", field_integer(flags, "seed", 0));
    self->report_path = field(flags, "output")
                            ? text_copy(field_text(flags, "output"))
                            : text_format("eval-%s-%s.json", field_text(self->dataset, "name"),
                                          self->configuration);
    self->resume_path = text_format("%s.resume", self->report_path);
    return workspace_open(&self->place, self->given, self->dataset, NEEDS_MODEL, why);
}

/* The broker keeps the runs, so resuming needs only the id behind their idempotency keys. Writing
 * it also shows, before any model is paid, that the report can be written. The caller frees it. */
static char *claim_id(const evaluation *self, failure *why)
{
    AUTO_BUFFER buffer id = {0};
    if (field(self->given->flags, "id")) {
        buffer_append_text(&id, field_text(self->given->flags, "id"));
    } else if (file_read(self->resume_path, RESUME_MAX_BYTES, &id, why)) {
        say(stderr, STYLE_DIM, "Resuming. To start afresh, remove %s\n", self->resume_path);
    } else {
        digest fresh = digest_random();
        buffer_append_text(&id, fresh.hex);
    }
    bool kept = file_replace(self->resume_path, buffer_text(&id), id.size, RESUME_MODE, why);
    return kept ? buffer_take(&id) : NULL;
}

static bool ask_resumably(evaluation *self, const json_t *rows, failure *why)
{
    AUTO_FREE char *id = claim_id(self, why);
    if (!id)
        return false;
    if (ask_questions(&self->place, rows, self->request, id, why))
        return true;
    if (text_in(why->kind, NAMES(KIND_CANCELLED, KIND_NO_BROKER, KIND_OVERLOADED)))
        return fail(why, why->kind, "%s. The same command resumes the evaluation", why->message);
    /* The cure may be another model, whose runs must not join these. The cache has the replies. */
    unlink(self->resume_path);
    return false;
}

/* A new {"offered", "refused"}, or JSON's null for a configuration with no examples. */
static json_t *prepare_knowledge(evaluation *self, const json_t *rows, failure *why)
{
    if (!knowledge_add_descriptions(&self->place, why))
        return NULL;
    if (field_integer(field(self->request, "options"), "examples", 1) == 0)
        return json_null();
    const char *database = field_text(json_array_get(rows, 0), "db");
    return knowledge_prepare_examples(&self->place, self->questions, database, why);
}

static json_t *measure(evaluation *self, failure *why)
{
    json_auto_t *ordered =
        rows_in_seeded_order(self->questions, field_integer(self->dataset, "seed", 0),
                             field_text(self->dataset, "split"));
    size_t limit = (size_t)field_integer(self->given->flags, "sample", INT64_MAX);
    json_auto_t *skipped = json_array();
    json_auto_t *rows = execute_gold(&self->place, ordered, limit, skipped, why);
    json_auto_t *examples = rows ? prepare_knowledge(self, rows, why) : NULL;
    if (!examples || !ask_resumably(self, rows, why))
        return NULL;
    judge_rows(&self->place, rows);
    json_t *report = report_new("run", self->dataset, rows, skipped);
    field_set_text(report, "configuration", self->configuration);
    field_set(report, "request", self->request);
    field_set(report, "examples", examples);
    return report;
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
    json_auto_t *report = evaluation_prepare(&self, why) ? measure(&self, why) : NULL;
    if (!report || !report_deliver(report, self.report_path, given, exit_status, why))
        return false;
    store_as_latest(&self, report);
    unlink(self.resume_path);
    return true;
}
