/* Ollama's own API. Its /v1 cannot raise the context size, and cuts a long prompt silently. */
#include "common/json.h"
#include "common/text.h"
#include "planner/provider/models.h"

static json_t *write_chat(const model *target, const chat_request *request)
{
    json_t *options = json_object();
    field_set_number(options, "temperature", request->temperature);
    field_set_integer(options, "num_predict", request->max_tokens);
    field_set_integer(options, "num_ctx", target->context_window);
    if (request->seed)
        field_set_integer(options, "seed", request->seed);
    if (request->stop)
        json_object_set_new(options, "stop", json_pack("[s]", request->stop));

    json_t *body = json_object();
    field_set_text(body, "model", target->name);
    field_set(body, "messages", request->messages);
    field_set_flag(body, "stream", false);
    field_set_flag(body, "truncate", false);
    field_set_flag(body, "shift", false);
    if (request->skips_thinking)
        field_set_flag(body, "think", false);
    json_object_set_new(body, "options", options);
    if (request->schema)
        field_set(body, "format", request->schema);
    return body;
}

static bool read_chat(const json_t *body, chat_reply *reply)
{
    content_append_text(&reply->text, field(field(body, "message"), "content"), "text");
    if (json_array_size(field(field(body, "message"), "tool_calls")) == 0)
        reply_add_reasoning(reply, field_text(field(body, "message"), "thinking"));
    if (text_equal(field_text(body, "done_reason"), "length") || !field_flag_or(body, "done", true))
        reply->finish = FINISH_CUT;
    reply->input_tokens = field_integer(body, "prompt_eval_count", 0);
    reply->output_tokens = field_integer(body, "eval_count", 0);
    return json_is_object(field(body, "message"));
}

static json_t *read_embeddings(const json_t *body)
{
    return json_incref(field(body, "embeddings"));
}

const wire_format ollama_format = {
    .chat_path = "/api/chat",
    .embedding_path = "/api/embed",
    .models_path = "/api/tags",
    .switches_thinking = true,
    .key_header = "Authorization: Bearer ",
    .write_chat = write_chat,
    .read_chat = read_chat,
    .read_embeddings = read_embeddings,
};
