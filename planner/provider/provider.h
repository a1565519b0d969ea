/* The providers: a table of presets, each with the wire format that it speaks. */
#pragma once
#include "common/buffer.h"
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct model model;

typedef struct {
    json_t *messages;
    json_t *schema; /* the reply's JSON schema, or NULL for free text */
    double temperature;
    int64_t seed; /* 0 for none */
    int64_t max_tokens;
    /* These only save time, so a server that cannot act on one is not sent it. */
    const char *stop;    /* a text that ends the reply and is left out of it, or NULL */
    const char *grammar; /* the reply's form in llama.cpp's GBNF, or NULL */
    bool skips_thinking;
} chat_request;

typedef enum { FINISH_COMPLETE, FINISH_CUT, FINISH_REFUSED, FINISH_FAILED } finish_reason;

/* Start from {0}. */
typedef struct {
    buffer text;
    bool is_reasoning; /* the text came as reasoning, with no other beside it */
    bool has_thought;  /* the provider shows or counts some thinking */
    finish_reason finish;
    char reason[64];      /* the provider's word for an unusual finish, or empty */
    int64_t input_tokens; /* both 0 when the provider does not say */
    int64_t output_tokens;
} chat_reply;

typedef struct {
    const char *chat_path;
    const char *embedding_path;
    const char *models_path;  /* NULL where no list names what can be called */
    const char *key_header;   /* the key follows it */
    const char *extra_header; /* or NULL */
    bool omits_temperature;
    bool switches_thinking; /* it acts on `skips_thinking` */
    /* A new request body. */
    json_t *(*write_chat)(const model *target, const chat_request *request);
    /* False when the body is no chat reply. */
    bool (*read_chat)(const json_t *body, chat_reply *reply);
    /* A new list with a list of numbers for each input. NULL where there are no embeddings. */
    json_t *(*read_embeddings)(const json_t *body);
} wire_format;

extern const wire_format openai_format, llamacpp_format, azure_format, anthropic_format,
    perplexity_format, ollama_format;

typedef struct {
    const char *name;
    const wire_format *format;
    const char *url;
    const char *url_variable; /* where each customer has a URL of their own */
    const char *key_variable;
    const char *plan_model;
    const char *caption_model;   /* NULL for the plan model */
    const char *embedding_model; /* NULL for none */
    const char *max_tokens_field;
    const char *seed_field;     /* NULL where it is refused */
    const char *extra_fields;   /* a JSON object for every chat request, or NULL */
    const char *missing_advice; /* for a model that is not found, or NULL */
    int64_t max_tokens;
    int64_t context_window; /* 0 for a server that refuses what does not fit */
    bool is_hosted;         /* needs a key, and holds a large schema */
    bool is_local;          /* serves a small model, for which every token takes time */
    bool is_structured;
    bool is_command;
} provider;

/* NULL when there is none. */
const provider *provider_find(const char *name);
/* Any server that speaks OpenAI's format. */
const provider *provider_compatible(void);
/* Appends the names, separated by commas. */
void provider_append_names(buffer *out);

/* For the wire formats. */

/* A new OpenAI `response_format`. */
json_t *response_format_new(json_t *schema);
/* Appends a string, or the text of each part of that type in a list. */
void content_append_text(buffer *out, const json_t *content, const char *part_type);
/* Notes the reasoning, which may be NULL, and takes it for the text of a reply that has none. */
void reply_add_reasoning(chat_reply *reply, const char *reasoning);
/* Puts the system message in the body's `system_field`, and the rest in its `messages_field`. */
void body_set_split_messages(json_t *body, json_t *messages, const char *system_field,
                             const char *messages_field);
