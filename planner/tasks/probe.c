/* The task `probe`: whether the models answer, for `askq doctor`. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/chat.h"
#include "planner/provider/embed.h"
#include "planner/provider/listing.h"
#include "planner/tasks/tasks.h"

enum { PROBE_MAX_TOKENS = 16, DATE_MAX_BYTES = 30 };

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

static void add_answers(json_t *checks, const char *name, model *target)
{
    listing_learn(target);
    AUTO_BUFFER buffer text = {0};
    buffer_printf(&text, "%s answers at %s.", model_label(target), target->server);
    if (model_window(target) && target != model_for_embeddings())
        buffer_printf(&text, " It holds %lld tokens.", (long long)model_window(target));
    if (!listing_shutdown_date(target)) {
        add_check(checks, name, "ok", text.data, NULL);
        return;
    }
    buffer_append_text(&text, " Its provider shuts it down on ");
    excerpt_append_line(&text, listing_shutdown_date(target), DATE_MAX_BYTES);
    buffer_append_char(&text, '.');
    AUTO_FREE char *fix = text_format("Name its successor in %s before then.", target->setting);
    add_check(checks, name, "warning", text.data, fix);
}

static void add_fault(job *self, json_t *checks, const char *name, const model *target,
                      fault_class class)
{
    if (class == FAULT_LOADING || class == FAULT_TIMEOUT || class == FAULT_RATE_LIMITED) {
        add_check(checks, name, "warning", self->why.message,
                  "It may only be busy: try again soon.");
        return;
    }
    bool is_needed = target == model_for_candidate(0);
    AUTO_BUFFER buffer fix = {0};
    if (class == FAULT_NOT_FOUND || class == FAULT_FORBIDDEN)
        buffer_printf(&fix, "Name another model in %s, and start askq again.", target->setting);
    else
        buffer_append_text(
            &fix,
            "Start the model's server, or correct its ASKQ_LLM_ settings and start askq again.");
    if (!is_needed && target == model_for_captions())
        buffer_append_text(&fix, " Until then the plan model writes the captions.");
    add_check(checks, name, is_needed ? "error" : "warning", self->why.message, fix.data);
}

static void check_chat(job *self, json_t *checks, const char *name, model *target)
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
    /* So few tokens leave a thinking model none for an answer. */
    if (chat_ask(self, &question, &outcome) || outcome.fault == FAULT_THINKING)
        add_answers(checks, name, target);
    else
        add_fault(self, checks, name, target, outcome.fault);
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
    check_chat(self, checks, "model", model_for_candidate(0));
    for (size_t i = 1; model_for_candidate(i) != model_for_candidate(0); i++)
        check_chat(self, checks, "voting model", model_for_candidate(i));
    if (model_for_captions() != model_for_candidate(0))
        check_chat(self, checks, "caption model", model_for_captions());
    for (size_t i = 0; model_fallback(i); i++)
        check_chat(self, checks, "fallback model", model_fallback(i));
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
