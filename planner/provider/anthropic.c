/* Anthropic's Messages API. */
#include "common/json.h"
#include "common/text.h"
#include "planner/provider/models.h"

/* There is no temperature: the newer models refuse any but their default. */
static json_t *write_chat(const model *target, const chat_request *request)
{
    json_t *body = json_object();
    field_set_text(body, "model", target->name);
    body_set_split_messages(body, request->messages, "system", "messages");
    field_set_integer(body, "max_tokens", request->max_tokens);
    if (request->schema)
        json_object_set_new(body, "output_config",
                            json_pack("{s:{s:s, s:O}}", "format", "type", "json_schema", "schema",
                                      request->schema));
    return body;
}

static bool read_chat(const json_t *body, chat_reply *reply)
{
    content_append_text(&reply->text, field(body, "content"), "text");
    const char *reason = field_text(body, "stop_reason");
    if (text_equal(reason, "max_tokens") || text_equal(reason, "model_context_window_exceeded"))
        reply->finish = FINISH_CUT;
    else if (text_equal(reason, "refusal"))
        reply->finish = FINISH_REFUSED;
    const json_t *usage = field(body, "usage");
    reply->input_tokens = (int64_t)(uint32_t)field_integer(usage, "input_tokens", 0) +
                          (uint32_t)field_integer(usage, "cache_creation_input_tokens", 0) +
                          (uint32_t)field_integer(usage, "cache_read_input_tokens", 0);
    reply->output_tokens = field_integer(usage, "output_tokens", 0);
    return json_is_array(field(body, "content"));
}

const wire_format anthropic_format = {
    .chat_path = "/messages",
    .models_path = "/models?limit=1000",
    .key_header = "x-api-key: ",
    .extra_header = "anthropic-version: 2023-06-01",
    .omits_temperature = true,
    .write_chat = write_chat,
    .read_chat = read_chat,
};
