/* OpenAI's chat completions, which most servers speak. */
#include "common/json.h"
#include "common/memory.h"
#include "planner/excerpt.h"
#include "planner/provider/models.h"

static json_t *write_chat(const model *target, const chat_request *request)
{
    const provider *preset = target->provider;
    json_t *body = preset->extra_fields ? json_loads(preset->extra_fields, 0, NULL) : json_object();
    if (target->name)
        field_set_text(body, "model", target->name);
    field_set(body, "messages", request->messages);
    field_set_integer(body,
                      target->refuses & REFUSES_MAX_TOKENS ? "max_completion_tokens"
                                                           : preset->max_tokens_field,
                      request->max_tokens);
    if (!(target->refuses & REFUSES_TEMPERATURE))
        field_set_number(body, "temperature", request->temperature);
    if (request->seed && preset->seed_field && !(target->refuses & REFUSES_SEED))
        field_set_integer(body, preset->seed_field, request->seed);
    if (request->schema)
        json_object_set_new(body, "response_format", response_format_new(request->schema));
    if (request->stop)
        json_object_set_new(body, "stop", json_pack("[s]", request->stop));
    return body;
}

static json_t *write_llamacpp_chat(const model *target, const chat_request *request)
{
    json_t *body = write_chat(target, request);
    if (request->grammar)
        field_set_text(body, "grammar", request->grammar);
    if (request->skips_thinking)
        json_object_set_new(body, "chat_template_kwargs",
                            json_pack("{s:b}", "enable_thinking", false));
    return body;
}

/* Gemini adds its own cause to the usual word, as in "content_filter: RECITATION", and a gateway
 * may pass on the cause alone. */
static finish_reason finish_of(const char *reason)
{
    static const struct {
        finish_reason finish;
        const char *phrases[8];
    } finishes[] = {
        {FINISH_CUT, {"length", "max_tokens"}},
        {FINISH_REFUSED,
         {"content_filter", "recitation", "safety", "prohibited", "blocklist", "spii", "refusal"}},
        {FINISH_FAILED, {"error", "abort", "malformed", "function_call_filter", "insufficient"}},
    };
    for (size_t i = 0; i < COUNT_OF(finishes); i++)
        if (contains_any(reason, finishes[i].phrases))
            return finishes[i].finish;
    return FINISH_COMPLETE;
}

static void read_finish(const json_t *choice, chat_reply *reply)
{
    const char *reason = field_text_or(choice, "finish_reason", "");
    reply->finish = finish_of(reason);
    if (reply->finish != FINISH_COMPLETE)
        snprintf(reply->reason, sizeof reply->reason, "%s", reason);
    else if (field_text_or(field(choice, "message"), "refusal", "")[0])
        reply->finish = FINISH_REFUSED;
}

/* Gemini counts thinking in the total alone, and bills it as output. */
static void read_usage(const json_t *usage, chat_reply *reply)
{
    reply->input_tokens = field_integer(usage, "prompt_tokens", 0);
    reply->output_tokens = field_integer(usage, "completion_tokens", 0);
    int64_t total = field_integer(usage, "total_tokens", 0);
    if (reply->input_tokens > 0 && total > reply->input_tokens &&
        total - reply->input_tokens > reply->output_tokens) {
        reply->output_tokens = total - reply->input_tokens;
        reply->has_thought = true;
    }
    if (field_integer(field(usage, "completion_tokens_details"), "reasoning_tokens", 0) > 0)
        reply->has_thought = true;
}

static bool read_chat(const json_t *body, chat_reply *reply)
{
    const json_t *choice = json_array_get(field(body, "choices"), 0);
    const json_t *answer = field(choice, "message");
    content_append_text(&reply->text, field(answer, "content"), "text");
    content_append_text(&reply->text, field(answer, "refusal"), "text");
    const char *reasoning = field_text_or(answer, "reasoning_content", "");
    /* What leads up to a tool call is no answer. */
    if (json_array_size(field(answer, "tool_calls")) == 0)
        reply_add_reasoning(reply, reasoning[0] ? reasoning : field_text(answer, "reasoning"));
    read_finish(choice, reply);
    read_usage(field(body, "usage"), reply);
    return json_is_object(choice);
}

static json_t *read_embeddings(const json_t *body)
{
    const json_t *data = field(body, "data");
    json_t *vectors = json_array();
    for (size_t i = 0; i < json_array_size(data); i++)
        json_array_append_new(vectors, json_null());
    for (size_t i = 0; i < json_array_size(data); i++) {
        const json_t *item = json_array_get(data, i);
        json_array_set(vectors, (size_t)field_integer(item, "index", (int64_t)i),
                       field(item, "embedding"));
    }
    return vectors;
}

const wire_format openai_format = {
    .chat_path = "/chat/completions",
    .embedding_path = "/embeddings",
    .models_path = "/models",
    .key_header = "Authorization: Bearer ",
    .write_chat = write_chat,
    .read_chat = read_chat,
    .read_embeddings = read_embeddings,
};

/* Azure's list of models names what could be deployed, not what is. */
const wire_format azure_format = {
    .chat_path = "/chat/completions",
    .embedding_path = "/embeddings",
    .key_header = "api-key: ",
    .write_chat = write_chat,
    .read_chat = read_chat,
    .read_embeddings = read_embeddings,
};

const wire_format llamacpp_format = {
    .chat_path = "/chat/completions",
    .embedding_path = "/embeddings",
    .models_path = "/models",
    .key_header = "Authorization: Bearer ",
    .switches_thinking = true,
    .write_chat = write_llamacpp_chat,
    .read_chat = read_chat,
    .read_embeddings = read_embeddings,
};
