#include "planner/provider/chat.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/listing.h"
#include "planner/provider/negotiate.h"

enum { REST_MS = 30000, TRACED_PROMPT_MAX_BYTES = 128 << 10, LINE_UP_MAX = 2 + MODEL_LIST_MAX };

void chat_outcome_release(chat_outcome *self)
{
    buffer_release(&self->reply.text);
    *self = (chat_outcome){0};
}

static void set_excerpt(json_t *stage, const char *name, const char *text)
{
    AUTO_BUFFER buffer kept = {0};
    excerpt_append(&kept, text, TRACED_PROMPT_MAX_BYTES);
    field_set_text(stage, name, buffer_text(&kept));
}

static json_t *add_stage(const exchange *self, const char *name, const fault *problem,
                         int64_t started_us)
{
    json_t *stage = job_add_stage(self->asker, name, started_us);
    field_set_text(stage, "provider", self->target->provider->name);
    field_set_text(stage, "model", model_label(self->target));
    if (!self->target->provider->format->omits_temperature &&
        !(self->target->refuses & REFUSES_TEMPERATURE))
        field_set_number(stage, "temperature", self->request.temperature);
    field_set_flag(stage, "cache_hit", self->is_cache_hit);
    if (problem->class != FAULT_NONE)
        field_set_text(stage, "fault", fault_name(problem->class));
    if (self->asker->input.mode == MODE_DEBUG) {
        AUTO_FREE char *prompt = messages_to_text(self->request.messages);
        set_excerpt(stage, "prompt", prompt);
        set_excerpt(stage, "reply", buffer_text(&self->reply->text));
    }
    return stage;
}

static bool ask_model(job *asker, const chat *question, model *target, chat_outcome *outcome,
                      fault *problem)
{
    int64_t started_us = clock_monotonic_us();
    chat_outcome_release(outcome);
    int64_t input_before = asker->spent.input_tokens;
    int64_t output_before = asker->spent.output_tokens;
    exchange self = {
        .asker = asker,
        .target = target,
        .is_probe = question->is_probe,
        .is_patient = question->is_patient,
        .request = question->request,
        .reply = &outcome->reply,
    };
    bool answered = negotiate(&self, problem);
    if (answered)
        problem->class = FAULT_NONE;
    outcome->fault = problem->class;
    outcome->stage = add_stage(&self, question->stage, problem, started_us);
    /* The model may have been asked more than once. */
    field_set_integer(outcome->stage, "input_tokens", asker->spent.input_tokens - input_before);
    field_set_integer(outcome->stage, "output_tokens", asker->spent.output_tokens - output_before);
    return answered;
}

/* Whether the next question would fare no better. */
static bool is_outage(fault_class class)
{
    return class != FAULT_OVERFLOW && class != FAULT_REFUSED && class != FAULT_BAD_REQUEST &&
           class != FAULT_THINKING;
}

/* NULL past the last. The plan model is the first to stand in for the caption model. */
static model *stand_in(const chat *question, size_t index)
{
    if (question->is_probe)
        return NULL;
    model *planner = model_for_candidate(0);
    if (question->first == planner || question->first != model_for_captions())
        return model_fallback(index);
    return index == 0 ? planner : model_fallback(index - 1);
}

/* Fills `order` with the models to try, and counts them. Those that failed of late go last rather
 * than not at all, so that a broken fallback never stands in for a model that has recovered. */
static size_t line_up(const chat *question, model *order[LINE_UP_MAX])
{
    int64_t now_ms = clock_monotonic_ms();
    size_t count = 0;
    for (int resting = 0; resting <= 1; resting++) {
        model *each = question->first;
        for (size_t i = 0; each; each = stand_in(question, i++))
            if ((now_ms < each->resting_until_ms) == resting)
                order[count++] = each;
    }
    return count;
}

bool chat_ask(job *asker, const chat *question, chat_outcome *outcome)
{
    AUTO_BUFFER buffer faults = {0};
    fault problem = {0};
    bool overflowed = false;
    model *order[LINE_UP_MAX];
    size_t count = line_up(question, order);
    for (size_t i = 0; i < count; i++) {
        model *target = order[i];
        if (ask_model(asker, question, target, outcome, &problem))
            return true;
        if (problem.class == FAULT_STOPPED)
            return false;
        overflowed |= problem.class == FAULT_OVERFLOW;
        if (is_outage(problem.class))
            target->resting_until_ms = clock_monotonic_ms() + REST_MS;
        log_write(LEVEL_WARNING, task_run_id(asker->task), "The call to %s at %s failed: %s",
                  model_label(target), target->server, fault_name(problem.class));
        if (faults.size > 0)
            buffer_append_char(&faults, ' ');
        listing_describe_fault(&faults, &problem, target);
    }
    if (overflowed)
        outcome->fault = FAULT_OVERFLOW;
    fail(&asker->why, KIND_PROVIDER_ERROR, "%s", buffer_text(&faults));
    asker->why.retry_after_s = (double)problem.retry_after_ms / 1000;
    return false;
}
