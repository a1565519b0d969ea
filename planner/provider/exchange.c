#include "planner/provider/exchange.h"
#include "common/json.h"
#include "common/settings.h"
#include "planner/excerpt.h"
#include "planner/prompt.h"
#include "planner/provider/cache.h"
#include "planner/provider/call.h"
#include "planner/reply/reply.h"

enum {
    REPLY_MAX_BYTES = 256 << 10,
    /* No tokenizer packs a prompt this tightly, so a count this low means that the server cut it.
     * Nothing is cut to fewer tokens than the second figure. */
    CHARACTERS_PER_TOKEN_MAX = 8,
    CUT_PROMPT_MIN_TOKENS = 2000,
};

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
        return fault_set(problem, FAULT_SERVER, "it stopped with an error: %s", reply->reason);
    if (reply->finish == FINISH_REFUSED)
        return fault_set(
            problem, FAULT_REFUSED, "%s: %s", reply->reason[0] ? reply->reason : "refusal",
            reply->text.size > 0 && !reply->is_reasoning ? reply->text.data : "no text");
    if (reply->text.size > REPLY_MAX_BYTES)
        return fault_set(problem, FAULT_BAD_REPLY, "it is over %d KiB", REPLY_MAX_BYTES >> 10);
    if (reply->input_tokens >= CUT_PROMPT_MIN_TOKENS &&
        (size_t)reply->input_tokens * CHARACTERS_PER_TOKEN_MAX < prompt_characters)
        return fault_set(problem, FAULT_OVERFLOW, "it read only %lld tokens of %zu characters",
                         (long long)reply->input_tokens, prompt_characters);
    return true;
}

/* A finished reply that the server filed as reasoning stands. Thinking that was ended for the
 * model, by the cap or by the request's `stop`, holds only drafts. */
static bool judge_thinking(exchange *self, fault *problem)
{
    const chat_reply *reply = self->reply;
    const char *text = skip_space(buffer_text(&reply->text));
    const char *answer = reply->is_reasoning ? "" : reply_after_reasoning(text);
    bool has_thought = reply->has_thought || reply->text.size == 0 || strlen(answer) < strlen(text);
    int64_t cap = self->request.max_tokens;
    /* Some servers report a plain stop whatever ended the reply. */
    bool is_cut = reply->finish == FINISH_CUT || (!answer[0] && reply->output_tokens >= cap);
    if (has_thought && is_cut && tokens_in_bytes(strlen(answer)) <= cap / 2)
        return fault_set(problem, FAULT_THINKING, "%lld tokens", (long long)cap);
    self->stopped_in_thought = self->request.stop && has_thought && !answer[0];
    return !self->stopped_in_thought ||
           fault_set(problem, FAULT_BAD_REPLY, "it was stopped while thinking");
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
    job_spend(self->asker, model_billed_as(self->target), reply->input_tokens,
              reply->output_tokens);
    return judge_reply(reply, count_characters(self->request.messages), problem) &&
           judge_thinking(self, problem);
}

static bool read_cache(exchange *self, const digest *key)
{
    AUTO_MESSAGE message *found = cache_get(self->asker, self->asker->input.source, key, 1);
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
    cache_put(self->asker, self->asker->input.source, key, &value, 1);
}

bool exchange_send(exchange *self, fault *problem)
{
    self->stopped_in_thought = false;
    const wire_format *format = self->target->provider->format;
    AUTO_BUFFER buffer body = {0};
    json_auto_t *document = format->write_chat(self->target, &self->request);
    json_append(&body, document);

    /* Not every provider is sent the seed, and yet it keeps candidates apart. */
    char purpose[32];
    snprintf(purpose, sizeof purpose, "chat 1 %lld", (long long)self->request.seed);
    bool is_cached = !self->is_probe && setting_on("llm_cache");
    digest key = is_cached ? cache_key(purpose, self->target, body.data) : (digest){0};
    if (is_cached && read_cache(self, &key))
        return true;

    model_call call = {
        .target = self->target,
        .path = format->chat_path,
        .body = &body,
        .tokens = tokens_in_bytes(body.size) + self->request.max_tokens,
        .prompt_tokens = tokens_in_bytes(messages_size(self->request.messages)),
        .is_probe = self->is_probe,
        .is_patient = self->is_patient,
        .read = read_reply,
        .reader = self,
    };
    if (!model_call_run(self->asker, &call, problem))
        return false;
    if (is_cached)
        write_cache(self, &key);
    return true;
}
