#include "planner/provider/models.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/provider/http.h"

enum { HOSTED_SCHEMA_TOKENS = 24000, LOCAL_SCHEMA_TOKENS = 5000 };

typedef struct {
    model *items[MODEL_LIST_MAX];
    size_t count;
} model_list;

/* A model as the settings give it; NULL leaves a part to its default. All are borrowed. */
typedef struct {
    const provider *provider;
    const char *name;
    const char *url;
    const char *key;
    bool embeds;
} choice;

static struct {
    bool usable;
    failure problem;
    choice main;
    model_list voters; /* the plan model is first */
    model_list fallbacks;
    model *captions;
    model *embeddings;
} models;

static void model_destroy(model *self)
{
    if (!self)
        return;
    free(self->name);
    free(self->address);
    free(self->server);
    free(self->key);
    free(self);
}

static bool is_github(const char *name)
{
    return strncasecmp(name, "github", strlen("github")) == 0 && !strchr(name, '/');
}

static bool refuse_provider(const char *name, failure *why)
{
    if (is_github(name))
        return fail(why, KIND_PROVIDER_ERROR,
                    "GitHub Models closed on 2026-07-30. Set ASKQ_LLM_PROVIDER to another "
                    "provider: openrouter serves many of the same models, and ollama runs one on "
                    "this machine.");
    AUTO_BUFFER buffer names = {0};
    provider_append_names(&names);
    return fail(why, KIND_PROVIDER_ERROR,
                "There is no provider \"%s\". Set ASKQ_LLM_PROVIDER to one of: %s.", name,
                buffer_text(&names));
}

/* Accepts the URL with or without a last slash, and with or without the /v1 of these two APIs. */
static char *base_url(const char *url, const wire_format *format)
{
    size_t size = strlen(url);
    while (size > 0 && url[size - 1] == '/')
        size--;
    bool has_version = size > 3 && strncmp(url + size - 3, "/v1", 3) == 0;
    if (format == &ollama_format && has_version)
        size -= 3;
    bool needs_version = format == &anthropic_format && !has_version;
    return text_format("%.*s%s", (int)size, url, needs_version ? "/v1" : "");
}

static bool set_address(model *self, const char *url, failure *why)
{
    if (self->provider->is_command) {
        self->address = text_copy(setting_text("llm_command"));
        self->server = text_copy("command");
        return self->address ||
               fail(why, KIND_PROVIDER_ERROR,
                    "The provider command needs ASKQ_LLM_COMMAND, the program to run.");
    }
    self->address = base_url(url ? url : self->provider->url, self->provider->format);
    self->server = http_public_url(self->address);
    return self->server || fail(why, KIND_PROVIDER_ERROR,
                                "A model's URL, such as ASKQ_LLM_URL, must be a whole http:// or "
                                "https:// address, such as http://127.0.0.1:8080/v1.");
}

static bool set_key(model *self, const choice *chosen, failure *why)
{
    const char *variable = chosen->provider->key_variable;
    const char *key = chosen->key;
    if (!key && variable)
        key = getenv(variable);
    /* A pasted key often ends in a line break, which would break the header. */
    if (key && key[0])
        self->key = text_copy_size(key, strcspn(key, "\r\n"));
    if (!self->key && self->provider->is_hosted && !chosen->url)
        return fail(why, KIND_PROVIDER_ERROR, "The provider %s needs a key. Set %s%s.",
                    self->provider->name, variable,
                    chosen->provider == models.main.provider ? " or ASKQ_LLM_KEY" : "");
    return true;
}

static int64_t setting_or(const char *name, int64_t fallback)
{
    return setting_is_given(name) ? setting_integer(name) : fallback;
}

static model *model_new(const choice *chosen, failure *why)
{
    const provider *preset = chosen->provider;
    const char *usual_name = chosen->embeds ? preset->embedding_model : preset->plan_model;
    if (preset == provider_find("openai") && chosen->url && !text_equal(chosen->url, preset->url))
        preset = provider_compatible();

    model *self = NEW(model);
    self->provider = preset;
    self->name = text_copy(chosen->name ? chosen->name : usual_name);
    self->max_tokens = setting_or("llm_max_tokens", preset->max_tokens);
    self->context_window = setting_or("llm_context_window", preset->context_window);
    self->is_structured =
        setting_is_given("llm_structured") ? setting_on("llm_structured") : preset->is_structured;
    if (set_address(self, chosen->url, why) && set_key(self, chosen, why))
        return self;
    model_destroy(self);
    return NULL;
}

/* The main provider's key goes only to the main provider's address. */
static void inherit_from_main(choice *chosen)
{
    if (!chosen->provider)
        chosen->provider = chosen->url ? provider_compatible() : models.main.provider;
    if (chosen->provider != models.main.provider || chosen->url)
        return;
    chosen->url = models.main.url;
    if (!chosen->key)
        chosen->key = models.main.key;
}

/* Reads PROVIDER or [PROVIDER:]MODEL[@URL], over the parts that `chosen` already has. */
static model *model_from_text(const char *text, choice chosen, failure *why)
{
    AUTO_FREE char *copy = text_copy(text);
    char *at = strstr(copy, "@http");
    if (at) {
        *at = '\0';
        chosen.url = at + 1;
    }
    size_t prefix_size = strcspn(copy, ":");
    AUTO_FREE char *prefix = text_copy_size(copy, prefix_size);
    if (is_github(prefix)) {
        refuse_provider(prefix, why);
        return NULL;
    }
    chosen.provider = provider_find(prefix);
    const char *name = chosen.provider ? copy + prefix_size + (copy[prefix_size] == ':') : copy;
    chosen.name = name[0] ? name : NULL;
    inherit_from_main(&chosen);
    return model_new(&chosen, why);
}

static bool load_list(const char *setting_name, model_list *list, failure *why)
{
    AUTO_FREE char *copy = text_copy(setting_text(setting_name));
    char *rest = copy;
    for (const char *item; (item = strsep(&rest, ", "));) {
        if (!item[0])
            continue;
        if (list->count == MODEL_LIST_MAX)
            return fail(why, KIND_PROVIDER_ERROR, "The setting %s lists more than %d models.",
                        setting_name, MODEL_LIST_MAX - 1);
        model *added = model_from_text(item, (choice){0}, why);
        if (!added)
            return false;
        list->items[list->count++] = added;
    }
    return true;
}

static bool load_main(failure *why)
{
    const char *name = setting_text("llm_provider");
    models.main = (choice){
        .provider = name ? provider_find(name) : provider_compatible(),
        .name = setting_text("llm_model"),
        .url = setting_text("llm_url"),
        .key = setting_text("llm_key"),
    };
    if (!name && !models.main.url)
        return fail(
            why, KIND_PROVIDER_ERROR,
            "No model is set. Start askq again with `askq up --model auto`, which downloads one, "
            "or with ASKQ_LLM_PROVIDER (such as ollama, or mistral with ASKQ_LLM_KEY), or "
            "ASKQ_LLM_URL for a compatible server.");
    if (name && !models.main.provider)
        return refuse_provider(name, why);
    models.voters.items[0] = model_new(&models.main, why);
    models.voters.count = models.voters.items[0] ? 1 : 0;
    return models.voters.count > 0;
}

static bool load_captions(failure *why)
{
    const char *text = setting_text("llm_caption_model");
    if (!text)
        text = models.voters.items[0]->provider->caption_model;
    if (text)
        models.captions = model_from_text(text, (choice){0}, why);
    return !text || models.captions;
}

static bool load_embeddings(failure *why)
{
    choice chosen = {
        .url = setting_text("embedding_url"),
        .key = setting_text("embedding_key"),
        .embeds = true,
    };
    const char *text = setting_text("embedding_model");
    if (!text)
        text = chosen.url ? "" : models.voters.items[0]->provider->embedding_model;
    if (!text || text_equal(text, "off"))
        return true;
    models.embeddings = model_from_text(text, chosen, why);
    if (models.embeddings && !models.embeddings->provider->format->read_embeddings)
        return fail(why, KIND_PROVIDER_ERROR,
                    "The provider %s has no embeddings. Name another in ASKQ_EMBEDDING_MODEL, such "
                    "as mistral:mistral-embed.",
                    models.embeddings->provider->name);
    return models.embeddings != NULL;
}

void models_load(void)
{
    failure *why = &models.problem;
    models.usable = load_main(why) && load_list("llm_vote_models", &models.voters, why) &&
                    load_list("llm_fallback", &models.fallbacks, why) && load_captions(why) &&
                    load_embeddings(why);
}

void models_release(void)
{
    for (size_t i = 0; i < MODEL_LIST_MAX; i++) {
        model_destroy(models.voters.items[i]);
        model_destroy(models.fallbacks.items[i]);
    }
    model_destroy(models.captions);
    model_destroy(models.embeddings);
    memset(&models, 0, sizeof models);
}

bool models_usable(failure *why)
{
    if (!models.usable)
        *why = models.problem;
    return models.usable;
}

model *model_for_candidate(size_t candidate)
{
    return models.voters.items[candidate % models.voters.count];
}

model *model_for_captions(void)
{
    return models.captions ? models.captions : models.voters.items[0];
}

model *model_for_embeddings(void)
{
    return models.usable ? models.embeddings : NULL;
}

model *model_fallback(size_t index)
{
    return index < models.fallbacks.count ? models.fallbacks.items[index] : NULL;
}

int64_t models_schema_tokens(void)
{
    bool is_hosted = models.usable && models.voters.items[0]->provider->is_hosted;
    return setting_or("context_tokens", is_hosted ? HOSTED_SCHEMA_TOKENS : LOCAL_SCHEMA_TOKENS);
}

bool models_are_local(void)
{
    return models.usable && models.voters.items[0]->provider->is_local;
}

bool models_are_structured(void)
{
    return models.usable && models.voters.items[0]->is_structured;
}

const char *model_label(const model *self)
{
    return self->name ? self->name : self->provider->name;
}
