/* The models that the settings choose, and what has been learnt about each. */
#pragma once
#include "common/failure.h"
#include "planner/fiber.h"
#include "planner/provider/provider.h"

enum { MODEL_LIST_MAX = 16 };

/* Request fields that a model turned out not to take. */
enum {
    REFUSES_TEMPERATURE = 1 << 0,
    REFUSES_SEED = 1 << 1,
    REFUSES_SCHEMA = 1 << 2,
    REFUSES_MAX_TOKENS = 1 << 3, /* it wants the name max_completion_tokens */
    REFUSES_LONG_REPLY = 1 << 4, /* the cap counts against a small allowance of tokens a minute */
    REFUSES_STOP = 1 << 5,       /* or it ends the model's thinking too */
    REFUSES_GRAMMAR = 1 << 6,
    REFUSES_THINKING_SWITCH = 1 << 7,
};

/* What listing.c keeps of a server's list of models. */
typedef struct {
    fiber_lock lock;
    int64_t asked_ms; /* 0 for never */
    bool is_answered;
    json_t *names;
    char *shutdown_date;
} model_listing;

struct model {
    const provider *provider;
    char *name;          /* NULL leaves the choice to the server */
    char *address;       /* the base URL, or the shell command */
    char *server;        /* names the address in messages and to the broker; holds no secret */
    char *key;           /* or NULL */
    const char *setting; /* the variables that choose the model and its key, for advice */
    const char *key_setting;
    int64_t max_tokens;
    int64_t context_window; /* by the settings or the preset; 0 when unknown */
    int64_t told_window;    /* by the server; 0 when unknown */
    bool is_structured;
    unsigned refuses;
    /* What got an answer after it had spent a reply on thinking. */
    bool skips_thinking;
    bool thinks_longer;
    model_listing listing;
    int64_t resting_until_ms; /* after a failure, it is tried after the others */
};

/* Reads the settings. A mistake in them does not stop the planner: models_usable reports it. */
void models_load(void);
void models_release(void);
/* Otherwise a provider_error that says what to set. Only then may the models below be called. */
bool models_usable(failure *why);

/* The plan model comes first, and then the other voting models in rotation. */
model *model_for_candidate(size_t candidate);
model *model_for_captions(void);
/* NULL when there is none. */
model *model_for_embeddings(void);
/* NULL past the last. */
model *model_fallback(size_t index);

/* The name under which its tokens are counted and priced. */
const char *model_billed_as(const model *target);

/* The size up to which a schema is shown whole, by what is known of the plan model's window. */
int64_t models_schema_tokens(void);
/* Whether the plan model is a small one, on llama.cpp or Ollama. */
bool models_are_local(void);
/* Whether the plan model is asked for JSON. */
bool models_are_structured(void);

/* The tokens that the model holds; 0 when unknown. */
int64_t model_window(const model *self);
/* The usual cap on its replies. */
int64_t model_reply_tokens(const model *self);
/* For traces and messages; borrowed. */
const char *model_label(const model *self);
