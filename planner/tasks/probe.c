/* The task `probe`: whether the models answer, for `askq doctor`. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/prompt.h"
#include "planner/provider/chat.h"
#include "planner/provider/embed.h"
#include "planner/tasks/tasks.h"

enum { PROBE_MAX_TOKENS = 16 };

static void add_check(json_t *checks, const char *name, const char *level, const char *text,
                      const char *fix)
{
    json_t *check = json_object();
    field_set_text(check, "name", name);
    field_set_text(check, "level", level);
    field_set_text(check, "message", text);
    field_set_text(check, "fix", fix);
    json_array_append_new(checks, check);
}

static void add_answers(json_t *checks, const char *name, const model *target)
{
    AUTO_FREE char *text = text_format("%s answers at %s.", model_label(target), target->server);
    add_check(checks, name, "ok", text, NULL);
}

static void check_chat(job *self, json_t *checks, const char *name, model *target, bool is_needed)
{
    json_auto_t *messages = json_array();
    messages_add(messages, "user", "Reply with OK.");
    chat question = {
        .stage = "probe",
        .first = target,
        .request = {.messages = messages, .max_tokens = PROBE_MAX_TOKENS},
        .is_probe = true,
    };
    AUTO_OUTCOME chat_outcome outcome = {0};
    if (chat_ask(self, &question, &outcome)) {
        add_answers(checks, name, target);
        return;
    }
    if (outcome.fault == FAULT_LOADING || outcome.fault == FAULT_TIMEOUT ||
        outcome.fault == FAULT_RATE_LIMITED)
        add_check(checks, name, "warning", self->why.message,
                  "It may only be busy: try again soon.");
    else
        add_check(
            checks, name, is_needed ? "error" : "warning", self->why.message,
            "Start the model's server, or correct its ASKQ_LLM_ settings and start askq again.");
}

bool probe_task(job *self, json_t *result)
{
    json_auto_t *checks = json_array();
    field_set(result, "checks", checks);
    if (!models_usable(&self->why)) {
        add_check(checks, "model", "error", self->why.message,
                  "Correct the setting, then run askq down and askq up.");
        return true;
    }
    check_chat(self, checks, "model", model_for_candidate(0), true);
    if (model_for_captions() != model_for_candidate(0))
        check_chat(self, checks, "caption model", model_for_captions(), false);
    for (size_t i = 0; model_fallback(i); i++)
        check_chat(self, checks, "fallback model", model_fallback(i), false);
    if (!model_for_embeddings())
        return true;
    if (embed_probe(self))
        add_answers(checks, "embedding model", model_for_embeddings());
    else
        add_check(checks, "embedding model", "warning", self->why.message,
                  "Retrieval goes by words alone. Make the model available (for Ollama: ollama "
                  "pull), or set ASKQ_EMBEDDING_MODEL to another or to off.");
    return true;
}
