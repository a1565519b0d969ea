/* OpenAI's chat completions, which most servers speak. */
#include "common/json.h"
#include "common/text.h"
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

static finish_reason read_finish(const json_t *choice)
{
    const char *reason = field_text(choice, "finish_reason");
    const char *refusal = field_text_or(field(choice, "message"), "refusal", "");
    if (text_equal(reason, "length") || text_equal(reason, "model_length"))
        return FINISH_CUT;
    if (text_equal(reason, "content_filter") || refusal[0])
        return FINISH_REFUSED;
    if (text_equal(reason, "error") || text_equal(reason, "abort") || field(choice, "error"))
        return FINISH_FAILED;
    return FINISH_COMPLETE;
}

static bool read_chat(const json_t *body, chat_reply *reply)
{
    const json_t *choice = json_array_get(field(body, "choices"), 0);
    const json_t *answer = field(choice, "message");
    content_append_text(&reply->text, field(answer, "content"), "text");
    content_append_text(&reply->text, field(answer, "refusal"), "text");
    reply->finish = read_finish(choice);
    reply->input_tokens = field_integer(field(body, "usage"), "prompt_tokens", 0);
    reply->output_tokens = field_integer(field(body, "usage"), "completion_tokens", 0);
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
    .key_header = "Authorization: Bearer ",
    .write_chat = write_chat,
    .read_chat = read_chat,
    .read_embeddings = read_embeddings,
};

const wire_format llamacpp_format = {
    .chat_path = "/chat/completions",
    .embedding_path = "/embeddings",
    .key_header = "Authorization: Bearer ",
    .write_chat = write_llamacpp_chat,
    .read_chat = read_chat,
    .read_embeddings = read_embeddings,
};
