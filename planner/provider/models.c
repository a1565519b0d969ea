#include "planner/provider/models.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/provider/address.h"
#include "planner/provider/http.h"
#include <sys/param.h>

enum {
    LARGE_SCHEMA_TOKENS = 24000,
    MODEST_SCHEMA_TOKENS = 5000,
    SCHEMA_MIN_TOKENS = 1000,
    REST_OF_PROMPT_TOKENS = 2000,
    WINDOW_PER_REPLY = 4,
};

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
    const char *setting;
    const char *key_setting; /* that `key` came from */
    bool embeds;
    bool shares_url; /* with the plan model */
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
    json_decref(self->listing.names);
    free(self->listing.shutdown_date);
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

/* On Azure a model goes by its deployment, which the URL may name. That one serves the plan model,
 * and the resource's other deployments lie beside it. */
static bool set_deployment(model *self, const choice *chosen, failure *why)
{
    AUTO_FREE char *deployment = address_deployment(self->address);
    if (deployment && self->name && chosen->shares_url) {
        AUTO_FREE char *shared = self->address;
        self->address = address_with_deployment(shared, self->name);
    }
    if (!self->name)
        self->name = text_copy(deployment);
    return self->name ||
           fail(why, KIND_PROVIDER_ERROR,
                "The provider azure needs the name of a deployment in %s.", chosen->setting);
}

static bool set_address(model *self, const choice *chosen, failure *why)
{
    if (self->provider->is_command) {
        self->address = text_copy(setting_text("llm_command"));
        self->server = text_copy("command");
        return self->address ||
               fail(why, KIND_PROVIDER_ERROR,
                    "The provider command needs ASKQ_LLM_COMMAND, the program to run.");
    }
    const provider *preset = self->provider;
    const char *usual_url = preset->url_variable ? getenv(preset->url_variable) : preset->url;
    const char *url = chosen->url ? chosen->url : usual_url;
    if (!url)
        return fail(why, KIND_PROVIDER_ERROR,
                    "The provider %s needs a URL. Set %s or ASKQ_LLM_URL.", preset->name,
                    preset->url_variable);
    self->address = address_base(url, preset->format);
    if (preset->format == &azure_format && !set_deployment(self, chosen, why))
        return false;
    self->server = http_public_url(self->address);
    return self->server || fail(why, KIND_PROVIDER_ERROR,
                                "A model's URL, such as ASKQ_LLM_URL, must be a whole http:// or "
                                "https:// address, such as http://127.0.0.1:8080/v1.");
}

static bool set_key(model *self, const choice *chosen, failure *why)
{
    const char *variable = chosen->provider->key_variable;
    const char *key = chosen->key;
    self->key_setting = chosen->key_setting ? chosen->key_setting : "ASKQ_LLM_KEY";
    if (!key && variable) {
        key = getenv(variable);
        if (key || !chosen->key_setting)
            self->key_setting = variable;
    }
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

/* OpenAI's format at another URL is some other server's. */
static const provider *preset_for(const choice *chosen)
{
    const provider *named = chosen->provider;
    bool is_elsewhere =
        named == provider_find("openai") && chosen->url && !text_equal(chosen->url, named->url);
    if (!is_elsewhere && named != provider_compatible())
        return named;
    assert(chosen->url);
    AUTO_FREE char *deployment = address_deployment(chosen->url);
    return deployment && strstr(chosen->url, "api-version=") ? provider_find("azure")
                                                             : provider_compatible();
}

static model *model_new(const choice *chosen, failure *why)
{
    const provider *preset = preset_for(chosen);
    const provider *namer = preset->format == &azure_format ? preset : chosen->provider;
    const char *usual_name = chosen->embeds ? namer->embedding_model : namer->plan_model;

    model *self = NEW(model);
    self->provider = preset;
    self->setting = chosen->setting;
    self->name = text_copy(chosen->name ? chosen->name : usual_name);
    self->max_tokens = setting_or("llm_max_tokens", preset->max_tokens);
    self->context_window = setting_or("llm_context_window", preset->context_window);
    self->is_structured =
        setting_is_given("llm_structured") ? setting_on("llm_structured") : preset->is_structured;
    if (set_address(self, chosen, why) && set_key(self, chosen, why))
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
    chosen->shares_url = true;
    if (chosen->key)
        return;
    chosen->key = models.main.key;
    chosen->key_setting = models.main.key_setting;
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

static bool load_list(const char *setting_name, const char *variable, model_list *list,
                      failure *why)
{
    AUTO_FREE char *copy = text_copy(setting_text(setting_name));
    char *rest = copy;
    for (const char *item; (item = strsep(&rest, ", "));) {
        if (!item[0])
            continue;
        if (list->count == MODEL_LIST_MAX)
            return fail(why, KIND_PROVIDER_ERROR, "The setting %s lists more than %d models.",
                        setting_name, MODEL_LIST_MAX - 1);
        model *added = model_from_text(item, (choice){.setting = variable}, why);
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
        .setting = "ASKQ_LLM_MODEL",
        .key_setting = "ASKQ_LLM_KEY",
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
        models.captions = model_from_text(text, (choice){.setting = "ASKQ_LLM_CAPTION_MODEL"}, why);
    return !text || models.captions;
}

static bool load_embeddings(failure *why)
{
    choice chosen = {
        .url = setting_text("embedding_url"),
        .key = setting_text("embedding_key"),
        .setting = "ASKQ_EMBEDDING_MODEL",
        .key_setting = "ASKQ_EMBEDDING_KEY",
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
    models.usable = load_main(why) &&
                    load_list("llm_vote_models", "ASKQ_LLM_VOTE_MODELS", &models.voters, why) &&
                    load_list("llm_fallback", "ASKQ_LLM_FALLBACK", &models.fallbacks, why) &&
                    load_captions(why) && load_embeddings(why);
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

int64_t model_window(const model *self)
{
    if (self->context_window && self->told_window)
        return MIN(self->context_window, self->told_window);
    return self->context_window ? self->context_window : self->told_window;
}

/* Most servers refuse a prompt unless the whole cap fits beside it. The local ones do not. */
int64_t model_reply_tokens(const model *self)
{
    if (!self->told_window || self->provider->is_local || setting_is_given("llm_max_tokens"))
        return self->max_tokens;
    return MIN(self->max_tokens, self->told_window / WINDOW_PER_REPLY);
}

/* A local model's time goes into reading, so a large window buys it no larger schema. */
static int64_t schema_tokens_for(const model *target)
{
    int64_t window = model_window(target);
    if (!window)
        return target->provider->is_hosted ? LARGE_SCHEMA_TOKENS : MODEST_SCHEMA_TOKENS;
    int64_t most = target->provider->is_local ? MODEST_SCHEMA_TOKENS : LARGE_SCHEMA_TOKENS;
    int64_t room = window - model_reply_tokens(target) - REST_OF_PROMPT_TOKENS;
    return room < SCHEMA_MIN_TOKENS ? SCHEMA_MIN_TOKENS : MIN(room, most);
}

int64_t models_schema_tokens(void)
{
    return setting_or("context_tokens", models.usable ? schema_tokens_for(models.voters.items[0])
                                                      : MODEST_SCHEMA_TOKENS);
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

const char *model_billed_as(const model *target)
{
    return target->name ? target->name : target->provider->name;
}
