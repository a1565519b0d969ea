#include "planner/provider/provider.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include <strings.h>

/* Reasoning counts against a hosted model's cap, so that cap is generous. */
#define HOSTED .is_hosted = true, .is_structured = true, .max_tokens = 8192

static const provider providers[] = {
    {
        .name = "mistral",
        .format = &openai_format,
        .url = "https://api.mistral.ai/v1",
        .key_variable = "MISTRAL_API_KEY",
        .plan_model = "codestral-latest",
        .caption_model = "mistral-large-latest",
        .embedding_model = "mistral-embed",
        .max_tokens_field = "max_tokens",
        .seed_field = "random_seed",
        HOSTED,
    },
    {
        .name = "groq",
        .format = &openai_format,
        .url = "https://api.groq.com/openai/v1",
        .key_variable = "GROQ_API_KEY",
        .plan_model = "openai/gpt-oss-120b",
        .caption_model = "openai/gpt-oss-20b",
        .max_tokens_field = "max_completion_tokens",
        .seed_field = "seed",
        HOSTED,
    },
    {
        .name = "openrouter",
        .format = &openai_format,
        .url = "https://openrouter.ai/api/v1",
        .key_variable = "OPENROUTER_API_KEY",
        .plan_model = "mistralai/codestral-2508",
        .caption_model = "openai/gpt-6-luna",
        .embedding_model = "openai/text-embedding-3-small",
        .max_tokens_field = "max_tokens",
        .seed_field = "seed",
        /* Otherwise a small endpoint drops the middle of a long prompt. */
        .extra_fields = "{\"plugins\": [{\"id\": \"context-compression\", \"enabled\": false}]}",
        HOSTED,
    },
    {
        .name = "perplexity",
        .format = &perplexity_format,
        .url = "https://api.perplexity.ai/v1",
        .key_variable = "PERPLEXITY_API_KEY",
        .plan_model = "perplexity/sonar",
        .embedding_model = "pplx-embed-v1-0.6b",
        HOSTED,
    },
    {
        .name = "openai",
        .format = &openai_format,
        .url = "https://api.openai.com/v1",
        .key_variable = "OPENAI_API_KEY",
        .plan_model = "gpt-6-luna",
        .embedding_model = "text-embedding-3-small",
        .max_tokens_field = "max_completion_tokens",
        .seed_field = "seed",
        HOSTED,
    },
    {
        .name = "azure",
        .format = &azure_format,
        .url_variable = "AZURE_OPENAI_ENDPOINT",
        .key_variable = "AZURE_OPENAI_API_KEY",
        .max_tokens_field = "max_completion_tokens",
        .seed_field = "seed",
        .missing_advice = "On Azure, a model goes by the name of its deployment.",
        HOSTED,
    },
    {
        .name = "gemini",
        .format = &openai_format,
        .url = "https://generativelanguage.googleapis.com/v1beta/openai",
        .key_variable = "GEMINI_API_KEY",
        .plan_model = "gemini-flash-latest",
        .caption_model = "gemini-flash-lite-latest",
        .embedding_model = "gemini-embedding-001",
        .max_tokens_field = "max_tokens",
        HOSTED,
    },
    {
        .name = "anthropic",
        .format = &anthropic_format,
        .url = "https://api.anthropic.com/v1",
        .key_variable = "ANTHROPIC_API_KEY",
        .plan_model = "claude-sonnet-4-6",
        .caption_model = "claude-haiku-4-5",
        HOSTED,
    },
    {
        .name = "ollama",
        .format = &ollama_format,
        .url = "http://localhost:11434",
        .key_variable = "OLLAMA_API_KEY",
        .plan_model = "qwen2.5-coder:7b",
        .embedding_model = "bge-m3",
        .missing_advice = "`ollama pull` fetches a model.",
        .max_tokens = 2048,
        .context_window = 16384,
        .is_local = true,
        .is_structured = true,
    },
    {
        .name = "llamacpp",
        .format = &llamacpp_format,
        .url = "http://127.0.0.1:8080/v1",
        .key_variable = "LLAMA_API_KEY",
        .max_tokens_field = "max_tokens",
        .seed_field = "seed",
        .max_tokens = 1024,
        .is_local = true,
    },
    {
        .name = "vllm",
        .format = &openai_format,
        .url = "http://localhost:8000/v1",
        .key_variable = "VLLM_API_KEY",
        .max_tokens_field = "max_completion_tokens",
        .seed_field = "seed",
        .max_tokens = 2048,
        .is_structured = true,
    },
    {
        .name = "command",
        .format = &openai_format,
        .max_tokens_field = "max_tokens",
        .seed_field = "seed",
        .max_tokens = 2048,
        .is_command = true,
    },
};

const provider *provider_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        if (strcasecmp(providers[i].name, name) == 0)
            return &providers[i];
    return NULL;
}

const provider *provider_compatible(void)
{
    static const provider compatible = {
        .name = "compatible",
        .format = &openai_format,
        .max_tokens_field = "max_tokens",
        .seed_field = "seed",
        .max_tokens = 2048,
    };
    return &compatible;
}

void provider_append_names(buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(providers); i++)
        buffer_printf(out, "%s%s", i > 0 ? ", " : "", providers[i].name);
}

json_t *response_format_new(json_t *schema)
{
    return json_pack("{s:s, s:{s:s, s:O, s:b}}", "type", "json_schema", "json_schema", "name",
                     "reply", "schema", schema, "strict", true);
}

void content_append_text(buffer *out, const json_t *content, const char *part_type)
{
    if (json_is_string(content))
        buffer_append_text(out, json_string_value(content));
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *part = json_array_get(content, i);
        if (text_equal(field_text(part, "type"), part_type))
            buffer_append_text(out, field_text_or(part, "text", ""));
    }
}

void reply_add_reasoning(chat_reply *reply, const char *reasoning)
{
    if (!reasoning || !skip_space(reasoning)[0])
        return;
    reply->has_thought = true;
    reply->is_reasoning = !skip_space(buffer_text(&reply->text))[0];
    if (reply->is_reasoning)
        buffer_append_text(&reply->text, reasoning);
}

void body_set_split_messages(json_t *body, json_t *messages, const char *system_field,
                             const char *messages_field)
{
    json_t *rest = json_array();
    for (size_t i = 0; i < json_array_size(messages); i++) {
        json_t *each = json_array_get(messages, i);
        if (text_equal(field_text(each, "role"), "system"))
            field_set(body, system_field, field(each, "content"));
        else
            json_array_append(rest, each);
    }
    json_object_set_new(body, messages_field, rest);
}
