#include "client/cli/up/environment.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum { FOR_NETWORK = FOR_PLANNER | FOR_EXECUTOR | FOR_BROKER | FOR_COURIER | FOR_GATEWAY };

static const struct {
    const char *pattern;
    unsigned programs; /* 0 for every child */
} inherited[] = {
    {"PATH", 0},
    {"LD_LIBRARY_PATH", 0},
    {"LANG", 0},
    {"LC_*", 0},
    {"TZ", 0},
    {"TMPDIR", 0},
    {"ASAN_OPTIONS", 0},
    {"UBSAN_OPTIONS", 0},
    {"LSAN_OPTIONS", 0},
    {"GCOV_*", 0},
    {"SSL_CERT_FILE", FOR_NETWORK},
    {"SSL_CERT_DIR", FOR_NETWORK},
    {"CURL_CA_BUNDLE", FOR_NETWORK},
    {"http_proxy", FOR_NETWORK},
    {"https_proxy", FOR_NETWORK},
    {"all_proxy", FOR_NETWORK},
    {"no_proxy", FOR_NETWORK},
    {"HTTPS_PROXY", FOR_NETWORK},
    {"ALL_PROXY", FOR_NETWORK},
    {"NO_PROXY", FOR_NETWORK},
    {"AWS_ENDPOINT_URL", FOR_BROKER},
    {"AWS_REGION", FOR_BROKER},
    {"AWS_ACCESS_KEY_ID", FOR_BROKER},
    {"AWS_SECRET_ACCESS_KEY", FOR_BROKER},
    {"AWS_SESSION_TOKEN", FOR_BROKER},
    /* The provider `command` runs a program of the user's. */
    {"HOME", FOR_PLANNER},
    {"USER", FOR_PLANNER},
};

/* Secrets that the home keeps in files, unless the user gives them. */
static const struct {
    const char *setting;
    const char *file;
    unsigned programs;
} key_files[] = {
    {"owner_key", "owner.key", FOR_BROKER},
    {"gateway_key", "gateway.key", FOR_BROKER | FOR_GATEWAY},
    {"fernet_keys", "fernet.key", FOR_EXECUTOR},
};

void environment_set(json_t *environment, const char *name, const char *value)
{
    json_object_set_new_nocheck(environment, name, json_string_nocheck(value));
}

static void inherit(json_t *environment, unsigned program)
{
    for (char **entry = environ; *entry; entry++) {
        AUTO_FREE char *name = text_copy_size(*entry, strcspn(*entry, "="));
        for (size_t index = 0; index < COUNT_OF(inherited); index++) {
            bool wanted = inherited[index].programs == 0 || (inherited[index].programs & program);
            if (wanted && fnmatch(inherited[index].pattern, name, 0) == 0)
                environment_set(environment, name, getenv(name));
        }
    }
}

static char *upper_case(const char *text, size_t size)
{
    char *upper = text_copy_size(text, size);
    for (char *letter = upper; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return upper;
}

static void inherit_variable(json_t *environment, const char *prefix, const char *ending)
{
    AUTO_FREE char *variable = text_format("%s_%s", prefix, ending);
    const char *value = getenv(variable);
    if (value)
        environment_set(environment, variable, value);
}

/* `providers` is one name, or a list such as "groq,ollama:qwen2.5-coder". A provider's usual
 * variable is NAME_API_KEY. */
static void inherit_provider_keys(json_t *environment, const char *providers)
{
    for (const char *at = providers; *(at += strspn(at, ", ")); at += strcspn(at, ",")) {
        AUTO_FREE char *provider = upper_case(at, strcspn(at, ",:@ "));
        const char *prefix = text_equal(provider, "LLAMACPP") ? "LLAMA" : provider;
        if (text_equal(provider, "AZURE")) {
            prefix = "AZURE_OPENAI";
            inherit_variable(environment, prefix, "ENDPOINT");
        }
        inherit_variable(environment, prefix, "API_KEY");
    }
}

static bool names_providers(const setting *row)
{
    static const char *const names[] = {"llm_provider",    "llm_fallback",    "llm_caption_model",
                                        "llm_vote_models", "embedding_model", NULL};
    return text_in(row->name, names);
}

static void add_settings(json_t *environment, unsigned program)
{
    for (const setting *row = settings_table(); row->name; row++) {
        const char *value = setting_text(row->name);
        /* The children belong to this home's broker, wherever the user's commands go. */
        bool leads_elsewhere =
            text_equal(row->name, "broker") || text_equal(row->name, "credentials");
        if (!(row->programs & program) || !setting_is_given(row->name) || !value || leads_elsewhere)
            continue;
        AUTO_FREE char *variable = setting_variable(row);
        environment_set(environment, variable, value);
        if (program == FOR_PLANNER && names_providers(row))
            inherit_provider_keys(environment, value);
    }
}

static void add_key_files(json_t *environment, unsigned program)
{
    for (size_t index = 0; index < COUNT_OF(key_files); index++) {
        const char *name = key_files[index].setting;
        if ((key_files[index].programs & program) && !setting_text(name)) {
            AUTO_FREE char *upper = upper_case(name, strlen(name));
            AUTO_FREE char *variable = text_format("ASKQ_%s_FILE", upper);
            AUTO_FREE char *path = settings_home_path(key_files[index].file);
            environment_set(environment, variable, path);
        }
    }
}

json_t *environment_for(unsigned program)
{
    json_t *environment = json_object();
    inherit(environment, program);
    if (program) {
        add_settings(environment, program);
        add_key_files(environment, program);
        AUTO_FREE char *home = settings_home_path("");
        environment_set(environment, "ASKQ_HOME", home);
        /* An empty variable would not outrank a line in the settings file. */
        if (setting_text("broker") && program != FOR_BROKER) {
            AUTO_FREE char *endpoint = text_format("ipc://%s/run/broker.sock", home);
            environment_set(environment, "ASKQ_BROKER", endpoint);
        }
    }
    return environment;
}
