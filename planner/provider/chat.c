#include "planner/provider/chat.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/cache.h"
#include "planner/provider/call.h"

enum {
    REST_MS = 30000,
    SHORT_REPLY_TOKENS = 2048,
    REPLY_MAX_BYTES = 256 << 10,
    TRACED_PROMPT_MAX_BYTES = 128 << 10,
    /* No tokenizer packs a prompt this tightly, so a count this low means that the server cut it.
     * Nothing is cut to fewer tokens than the second figure. */
    CHARACTERS_PER_TOKEN_MAX = 8,
    CUT_PROMPT_MIN_TOKENS = 2000,
};

/* One chat with one model. */
typedef struct {
    job *asker;
    const chat *question;
    model *target;
    chat_request request;
    chat_reply *reply;
    bool is_cache_hit;
} exchange;

void chat_outcome_release(chat_outcome *self)
{
    buffer_release(&self->reply.text);
    *self = (chat_outcome){0};
}

static int64_t reported_or(int64_t reported, size_t size)
{
    return reported > 0 && reported < INT32_MAX ? reported : tokens_in_bytes(size);
}

static size_t count_characters(const json_t *messages)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(messages); i++)
        for (const char *at = field_text_or(json_array_get(messages, i), "content", ""); *at; at++)
            count += ((unsigned char)*at & 0xC0) != 0x80;
    return count;
}

static bool judge_reply(const chat_reply *reply, size_t prompt_characters, fault *problem)
{
    if (reply->finish == FINISH_FAILED)
        return fault_set(problem, FAULT_SERVER, "it stopped with an error");
    if (reply->finish == FINISH_REFUSED)
        return fault_set(problem, FAULT_REFUSED, "refusal %s", buffer_text(&reply->text));
    if (reply->text.size > REPLY_MAX_BYTES)
        return fault_set(problem, FAULT_BAD_REPLY, "it is over %d KiB", REPLY_MAX_BYTES >> 10);
    if (reply->input_tokens >= CUT_PROMPT_MIN_TOKENS &&
        (size_t)reply->input_tokens * CHARACTERS_PER_TOKEN_MAX < prompt_characters)
        return fault_set(problem, FAULT_OVERFLOW, "it read only %lld tokens of %zu characters",
                         (long long)reply->input_tokens, prompt_characters);
    return true;
}

static bool read_reply(void *reader, const json_t *body, const buffer *text, fault *problem)
{
    exchange *self = reader;
    chat_reply *reply = self->reply;
    buffer_release(&reply->text);
    *reply = (chat_reply){0};
    const provider *preset = self->target->provider;
    if (!preset->format->read_chat(body, reply)) {
        if (!preset->is_command)
            return fault_set(problem, FAULT_BAD_REPLY, "this is no chat reply: %.200s",
                             buffer_text(text));
        buffer_append_text(&reply->text, buffer_text(text));
    }
    size_t prompt_size = messages_size(self->request.messages);
    reply->input_tokens = reported_or(reply->input_tokens, prompt_size);
    reply->output_tokens = reported_or(reply->output_tokens, reply->text.size);
    self->asker->model_calls++;
    self->asker->input_tokens += reply->input_tokens;
    self->asker->output_tokens += reply->output_tokens;
    return judge_reply(reply, count_characters(self->request.messages), problem);
}

static bool read_cache(exchange *self, const digest *key)
{
    AUTO_MESSAGE message *found = cache_get(self->asker, self->asker->source, key, 1);
    const bytes *text = found ? message_part(found, 0) : NULL;
    self->is_cache_hit = bytes_size(text) > 0;
    if (self->is_cache_hit) {
        buffer_release(&self->reply->text);
        *self->reply = (chat_reply){0};
        buffer_append(&self->reply->text, bytes_data(text), bytes_size(text));
    }
    return self->is_cache_hit;
}

static void write_cache(const exchange *self, const digest *key)
{
    const buffer *text = &self->reply->text;
    if (self->reply->finish != FINISH_COMPLETE || text->size == 0)
        return;
    AUTO_BYTES bytes *value = bytes_copy(text->data, text->size);
    cache_put(self->asker, self->asker->source, key, &value, 1);
}

static bool send_chat(exchange *self, fault *problem)
{
    const wire_format *format = self->target->provider->format;
    AUTO_BUFFER buffer body = {0};
    json_auto_t *document = format->write_chat(self->target, &self->request);
    json_append(&body, document);

    /* Not every provider is sent the seed, and yet it keeps candidates apart. */
    char purpose[32];
    snprintf(purpose, sizeof purpose, "chat 1 %lld", (long long)self->request.seed);
    bool is_cached = !self->question->is_probe && setting_on("llm_cache");
    digest key = is_cached ? cache_key(purpose, self->target, body.data) : (digest){0};
    if (is_cached && read_cache(self, &key))
        return true;

    model_call call = {
        .target = self->target,
        .path = format->chat_path,
        .body = &body,
        .tokens = tokens_in_bytes(body.size) + self->request.max_tokens,
        .prompt_tokens = tokens_in_bytes(messages_size(self->request.messages)),
        .is_probe = self->question->is_probe,
        .read = read_reply,
        .reader = self,
    };
    if (!model_call_run(self->asker, &call, problem))
        return false;
    if (is_cached)
        write_cache(self, &key);
    return true;
}

/* The field that a refusal complains of, among those not passed over; 0 for none. */
static unsigned refused_field(const fault *problem, unsigned passed_over)
{
    static const struct {
        unsigned field;
        fault_class class;
        const char *phrases[8];
    } complaints[] = {
        {REFUSES_LONG_REPLY, FAULT_OVERFLOW, {"tokens per min"}},
        {REFUSES_MAX_TOKENS, FAULT_BAD_REQUEST, {"max_completion_tokens"}},
        {REFUSES_TEMPERATURE, FAULT_BAD_REQUEST, {"temperature"}},
        {REFUSES_SEED, FAULT_BAD_REQUEST, {"seed"}},
        {REFUSES_SCHEMA,
         FAULT_BAD_REQUEST,
         {"response_format", "response format", "output_config", "schema", "structured output"}},
    };
    for (size_t i = 0; i < COUNT_OF(complaints); i++)
        if (problem->class == complaints[i].class && !(passed_over & complaints[i].field) &&
            contains_any(problem->detail, complaints[i].phrases))
            return complaints[i].field;
    return 0;
}

/* Groq takes the schema, yet answers 400 whenever one reply strays from it. */
static bool strayed_from_schema(const fault *problem)
{
    static const char *const phrases[] = {"validate JSON", "generate JSON", "generated JSON", NULL};
    return problem->class == FAULT_BAD_REQUEST && contains_any(problem->detail, phrases);
}

/* Sends the chat, and again without any optional field that the model will not take. */
static bool negotiate(exchange *self, fault *problem)
{
    model *target = self->target;
    int64_t prompt_tokens = tokens_in_bytes(messages_size(self->request.messages));
    if (target->context_window && prompt_tokens + self->request.max_tokens > target->context_window)
        return fault_set(
            problem, FAULT_OVERFLOW,
            "about %lld tokens and a reply of %lld exceed ASKQ_LLM_CONTEXT_WINDOW, %lld",
            (long long)prompt_tokens, (long long)self->request.max_tokens,
            (long long)target->context_window);
    for (;;) {
        unsigned given_up = target->refuses;
        if (!target->is_structured || given_up & REFUSES_SCHEMA)
            self->request.schema = NULL;
        if (given_up & REFUSES_LONG_REPLY && self->request.max_tokens > SHORT_REPLY_TOKENS)
            self->request.max_tokens = SHORT_REPLY_TOKENS;
        if (send_chat(self, problem))
            return true;
        if (self->request.schema && strayed_from_schema(problem)) {
            self->request.schema = NULL;
            continue;
        }
        unsigned kept = setting_is_given("llm_max_tokens") ? REFUSES_LONG_REPLY : 0;
        unsigned refused = refused_field(problem, given_up | kept);
        if (!refused)
            return false;
        target->refuses |= refused;
    }
}

static void set_excerpt(json_t *stage, const char *name, const char *text)
{
    AUTO_BUFFER buffer kept = {0};
    excerpt_append(&kept, text, TRACED_PROMPT_MAX_BYTES);
    field_set_text(stage, name, buffer_text(&kept));
}

static json_t *add_stage(const exchange *self, const fault *problem, int64_t started_us)
{
    json_t *stage = job_add_stage(self->asker, self->question->stage, started_us);
    field_set_text(stage, "provider", self->target->provider->name);
    field_set_text(stage, "model", model_label(self->target));
    if (!self->target->provider->format->omits_temperature &&
        !(self->target->refuses & REFUSES_TEMPERATURE))
        field_set_number(stage, "temperature", self->request.temperature);
    field_set_integer(stage, "input_tokens", self->reply->input_tokens);
    field_set_integer(stage, "output_tokens", self->reply->output_tokens);
    field_set_flag(stage, "cache_hit", self->is_cache_hit);
    if (problem->class != FAULT_NONE)
        field_set_text(stage, "fault", fault_name(problem->class));
    if (self->asker->keeps_prompts) {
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
    exchange self = {asker, question, target, question->request, &outcome->reply, false};
    if (!self.request.max_tokens)
        self.request.max_tokens = target->max_tokens;
    bool answered = negotiate(&self, problem);
    if (answered)
        problem->class = FAULT_NONE;
    outcome->fault = problem->class;
    outcome->stage = add_stage(&self, problem, started_us);
    return answered;
}

/* Whether the next question would fare no better. */
static bool is_outage(fault_class class)
{
    return class != FAULT_OVERFLOW && class != FAULT_REFUSED && class != FAULT_BAD_REQUEST;
}

/* Fills `order` with the models to try, and counts them. Those that failed of late go last rather
 * than not at all, so that a broken fallback never stands in for a model that has recovered. */
static size_t line_up(const chat *question, model *order[1 + MODEL_LIST_MAX])
{
    int64_t now_ms = clock_monotonic_ms();
    size_t count = 0;
    for (int resting = 0; resting <= 1; resting++) {
        model *each = question->first;
        for (size_t i = 0; each; each = question->is_probe ? NULL : model_fallback(i++))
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
    model *order[1 + MODEL_LIST_MAX];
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
        fault_describe(&faults, &problem, target);
    }
    if (overflowed)
        outcome->fault = FAULT_OVERFLOW;
    fail(&asker->why, KIND_PROVIDER_ERROR, "%s", buffer_text(&faults));
    asker->why.retry_after_s = (double)problem.retry_after_ms / 1000;
    return false;
}
