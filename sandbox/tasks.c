#include "sandbox/tasks.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "sandbox/artifacts.h"
#include "sandbox/outputs.h"
#include "sandbox/pool.h"

enum { DEFAULT_TIMEOUT_MS = 30000 };

static bool succeeded(const job_outcome *outcome, failure *why)
{
    if (!outcome->reply) {
        *why = *outcome->why;
        return false;
    }
    const char *error = field_text(outcome->reply->head, "error");
    return error ? fail(why, KIND_SANDBOX_FAILED, "%s", error) : true;
}

static void set_printed(message *done, const buffer *printed)
{
    AUTO_FREE char *text = memory_new(printed->size + 1, 1);
    size_t size = 0;
    for (size_t i = 0; i < printed->size; i++)
        if (printed->data[i] != '\0')
            text[size++] = printed->data[i];
    field_set_text(done->head, "stdout", text);
}

static void finish_failed(task *ended, message **done, const failure *why)
{
    json_object_set_new((*done)->head, "error", failure_to_json(why));
    task_finish(&ended, done);
}

static bool add_results(const task *ended, const job_outcome *outcome, message *done, failure *why)
{
    bytes *inputs[PARTS_MAX];
    block_request request = {.fields = task_fields(ended), .inputs = inputs};
    for (bytes *input; (input = task_part(ended, request.input_count));)
        inputs[request.input_count++] = input;
    json_object_set_new(done->head, "warnings", json_array());
    const prison *place = outcome->place;
    if (!outputs_accept(&request, outcome->reply, done, why) ||
        !artifacts_collect(place->folders, outcome->folder, &place->limits, done, why))
        return false;
    AUTO_BUFFER buffer head = {0};
    json_append(&head, field(done->head, "outputs"));
    if (head.size > HEAD_MAX_BYTES / 8 || message_body_size(done) > WORKER_BODY_MAX_BYTES)
        return fail(why, KIND_SANDBOX_FAILED,
                    "the block's outputs and artifacts are too large together. Return less");
    return true;
}

static void on_python(const job_outcome *outcome, void *context)
{
    task *ended = context;
    failure why;
    message *done = message_new("done");
    set_printed(done, outcome->printed);
    if (succeeded(outcome, &why) && add_results(ended, outcome, done, &why)) {
        task_finish(&ended, &done);
        return;
    }
    message *failed = message_new("done");
    field_set(failed->head, "stdout", field(done->head, "stdout"));
    message_destroy(&done);
    finish_failed(ended, &failed, &why);
}

static void on_compile(const job_outcome *outcome, void *context)
{
    task *ended = context;
    failure why;
    message *done = message_new("done");
    if (succeeded(outcome, &why)) {
        task_finish(&ended, &done);
        return;
    }
    size_t index = outcome->reply ? (size_t)field_integer(outcome->reply->head, "block", 0) : 0;
    const json_t *block = json_array_get(field(task_fields(ended), "blocks"), index);
    field_set(done->head, "step", field(block, "id"));
    finish_failed(ended, &done, &why);
}

static void on_probe(const job_outcome *outcome, void *context)
{
    task *ended = context;
    failure why;
    bool ok = succeeded(outcome, &why);
    json_t *check = json_pack("{ssss}", "name", "jail", "level", ok ? "ok" : "error");
    field_set_text(check, "message", ok ? field_text(outcome->reply->head, "report") : why.message);
    field_set_text(check, "fix", ok ? NULL : "Read the sandbox's log, and docs/sandbox.md");
    message *done = message_with("done", json_pack("{s[o]}", "checks", check));
    task_finish(&ended, &done);
}

typedef struct {
    const char *name;
    job_handler *finish;
    const char *const *fields; /* all that the jail learns of the task */
} job_kind;

static const job_kind JOB_KINDS[] = {
    {"python", on_python,
     (const char *const[]){"code", "inputs", "outputs", "row_cap", "last", "timezone", NULL}},
    {"compile", on_compile, (const char *const[]){"blocks", NULL}},
    {"probe", on_probe, (const char *const[]){NULL}},
};

static const job_kind *find_kind(const char *name, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(JOB_KINDS); i++)
        if (text_equal(JOB_KINDS[i].name, name))
            return &JOB_KINDS[i];
    fail(why, KIND_INVALID_REQUEST, "a sandbox has no task of the kind %s", name);
    return NULL;
}

void sandbox_task_start(task *started, void *context)
{
    failure why;
    const job_kind *kind = find_kind(task_kind(started), &why);
    inmate *jail = kind ? pool_take(context, &why) : NULL;
    if (!jail) {
        task_fail(&started, &why);
        return;
    }
    message *job = message_new(kind->name);
    fields_copy(job->head, task_fields(started), kind->fields);
    for (size_t i = 0; task_part(started, i); i++)
        message_add_part(job, task_part(started, i));
    task_set_data(started, jail);
    int64_t timeout_ms = field_integer(task_fields(started), "timeout_ms", DEFAULT_TIMEOUT_MS);
    inmate_assign(jail, &job, timeout_ms, kind->finish, started);
}

void sandbox_task_cancel(task *cancelled, void *context)
{
    (void)context;
    failure why;
    fail(&why, KIND_CANCELLED, "the block was cancelled");
    inmate_stop(task_data(cancelled), &why);
}
