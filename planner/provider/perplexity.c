/* Perplexity's Agent API. A bare model, with no preset or tools, searches nothing. */
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/provider/models.h"
#include <openssl/evp.h>
#include <string.h>

static json_t *write_chat(const model *target, const chat_request *request)
{
    json_t *body = json_object();
    field_set_text(body, "model", target->name);
    body_set_split_messages(body, request->messages, "instructions", "input");
    json_t *input = field(body, "input");
    for (size_t i = 0; i < json_array_size(input); i++) {
        json_t *item = json_copy(json_array_get(input, i));
        field_set_text(item, "type", "message");
        json_array_set_new(input, i, item);
    }
    field_set_integer(body, "max_output_tokens", request->max_tokens);
    if (!(target->refuses & REFUSES_TEMPERATURE))
        field_set_number(body, "temperature", request->temperature);
    if (request->schema)
        json_object_set_new(body, "response_format", response_format_new(request->schema));
    return body;
}

static bool read_chat(const json_t *body, chat_reply *reply)
{
    const json_t *output = field(body, "output");
    for (size_t i = 0; i < json_array_size(output); i++) {
        const json_t *item = json_array_get(output, i);
        if (text_equal(field_text(item, "type"), "message"))
            content_append_text(&reply->text, field(item, "content"), "output_text");
    }
    const char *status = field_text(body, "status");
    if (!text_equal(status, "completed"))
        reply->finish = text_equal(status, "incomplete") ? FINISH_CUT : FINISH_FAILED;
    reply->input_tokens = field_integer(field(body, "usage"), "input_tokens", 0);
    reply->output_tokens = field_integer(field(body, "usage"), "output_tokens", 0);
    return status != NULL;
}

static json_t *decode_signed_bytes(const char *base64)
{
    size_t length = strlen(base64);
    AUTO_FREE unsigned char *decoded = memory_new(length + 1, 1);
    int size = EVP_DecodeBlock(decoded, (const unsigned char *)base64, (int)length);
    int padding = (int)(length - strcspn(base64, "="));
    json_t *numbers = json_array();
    for (int i = 0; i < size - padding; i++)
        json_array_append_new(numbers, json_integer((int8_t)decoded[i]));
    return numbers;
}

static json_t *read_embeddings(const json_t *body)
{
    json_t *vectors = openai_format.read_embeddings(body);
    for (size_t i = 0; i < json_array_size(vectors); i++) {
        const char *base64 = json_string_value(json_array_get(vectors, i));
        if (base64)
            json_array_set_new(vectors, i, decode_signed_bytes(base64));
    }
    return vectors;
}

const wire_format perplexity_format = {
    .chat_path = "/responses",
    .embedding_path = "/embeddings",
    .models_path = "/models",
    .key_header = "Authorization: Bearer ",
    .write_chat = write_chat,
    .read_chat = read_chat,
    .read_embeddings = read_embeddings,
};
