/* Which model, address and key the settings choose. Nothing here makes a call. */
#include "planner/provider/models.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include <stdlib.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static failure problem;

/* Takes NAME=VALUE strings as the whole environment. */
static bool load(char *const *variables)
{
    models_release();
    clearenv();
    for (; *variables; variables++)
        putenv(*variables);
    for (const setting *row = settings_table(); row->name; row++) {
        AUTO_FREE char *variable = setting_variable(row);
        const char *value = getenv(variable);
        if (row->programs == FOR_PLANNER && row->type <= SETTING_SECRET)
            assert_true(setting_override(row->name, value ? value : "", &problem));
    }
    models_load();
    return models_usable(&problem);
}

#define LOAD(...) load((char *const[]){__VA_ARGS__, NULL})

static void a_name_and_a_key_are_enough(void **state)
{
    (void)state;
    assert_true(LOAD("ASKQ_LLM_PROVIDER=mistral", "MISTRAL_API_KEY=m-key\r\n"));
    assert_string_equal(model_for_candidate(0)->address, "https://api.mistral.ai/v1");
    assert_string_equal(model_for_candidate(0)->name, "codestral-latest");
    assert_string_equal(model_for_captions()->name, "mistral-large-latest");
    assert_string_equal(model_for_embeddings()->name, "mistral-embed");
    assert_string_equal(model_for_embeddings()->key, "m-key");
}

static void openai_itself_gets_its_own_fields(void **state)
{
    (void)state;
    assert_true(LOAD("ASKQ_LLM_PROVIDER=openai", "ASKQ_LLM_KEY=o-key"));
    const model *target = model_for_candidate(0);
    json_auto_t *messages = json_array();
    chat_request request = {.messages = messages, .max_tokens = 7};
    json_auto_t *body = target->provider->format->write_chat(target, &request);
    assert_int_equal(field_integer(body, "max_completion_tokens", 0), 7);
    assert_null(field(body, "max_tokens"));
    assert_true(models_are_structured());
    assert_string_equal(model_for_embeddings()->name, "text-embedding-3-small");
}

static void a_key_goes_only_to_its_own_provider(void **state)
{
    (void)state;
    assert_false(LOAD("OPENAI_API_KEY=o-key"));
    assert_true(LOAD("ASKQ_LLM_URL=http://127.0.0.1:1/v1", "OPENAI_API_KEY=o-key"));
    assert_null(model_for_candidate(0)->key);

    assert_true(LOAD("ASKQ_LLM_PROVIDER=mistral", "ASKQ_LLM_KEY=m-key", "GROQ_API_KEY=g-key",
                     "ASKQ_LLM_FALLBACK=groq, ollama:phi3:mini,small,x@http://127.0.0.1:1/v1"));
    assert_string_equal(model_fallback(0)->key, "g-key");
    assert_string_equal(model_fallback(1)->name, "phi3:mini");
    assert_null(model_fallback(1)->key);
    assert_string_equal(model_fallback(2)->key, "m-key");
    assert_null(model_fallback(3)->key);
    assert_null(model_fallback(4));
}

static void azure_models_are_deployments(void **state)
{
    (void)state;
    assert_true(LOAD("ASKQ_LLM_URL=https://r.example/openai/deployments/big?api-version=1",
                     "ASKQ_LLM_PROVIDER=openai", "ASKQ_LLM_CAPTION_MODEL=small"));
    assert_string_equal(model_for_candidate(0)->provider->name, "azure");
    assert_string_equal(model_for_candidate(0)->name, "big");
    assert_string_equal(model_for_captions()->address,
                        "https://r.example/openai/deployments/small?api-version=1");
    assert_null(model_for_embeddings());

    assert_false(LOAD("ASKQ_LLM_PROVIDER=azure", "AZURE_OPENAI_API_KEY=k"));
    assert_non_null(strstr(problem.message, "AZURE_OPENAI_ENDPOINT"));
    assert_false(LOAD("ASKQ_LLM_PROVIDER=azure", "AZURE_OPENAI_ENDPOINT=https://r.example"));
    assert_non_null(strstr(problem.message, "deployment in ASKQ_LLM_MODEL"));
}

static int64_t schema_tokens_in(int64_t window)
{
    model_for_candidate(0)->told_window = window;
    return models_schema_tokens();
}

static void the_window_sizes_the_schema(void **state)
{
    (void)state;
    assert_true(LOAD("ASKQ_LLM_URL=http://127.0.0.1:1/v1"));
    assert_int_equal(schema_tokens_in(0), 5000);
    assert_int_equal(schema_tokens_in(131072), 24000);
    assert_int_equal(schema_tokens_in(16384), 16384 - 2048 - 2000);
    assert_int_equal(schema_tokens_in(2048), 1000);
    assert_int_equal(model_reply_tokens(model_for_candidate(0)), 512);

    assert_true(LOAD("ASKQ_LLM_PROVIDER=llamacpp"));
    assert_int_equal(schema_tokens_in(131072), 5000);
    assert_int_equal(schema_tokens_in(8192), 5000);
    assert_int_equal(schema_tokens_in(2048), 1000);
    assert_int_equal(model_reply_tokens(model_for_candidate(0)), 1024);
}

static void mistakes_say_what_to_set(void **state)
{
    (void)state;
    assert_false(LOAD("ASKQ_LLM_PROVIDER=github"));
    assert_non_null(strstr(problem.message, "closed"));
    assert_non_null(strstr(problem.message, "openrouter"));
    assert_false(LOAD("ASKQ_LLM_PROVIDER=mistrall"));
    assert_non_null(strstr(problem.message, "mistral, groq"));
    assert_false(LOAD("ASKQ_LLM_PROVIDER=groq"));
    assert_non_null(strstr(problem.message, "GROQ_API_KEY"));
    assert_false(LOAD("ASKQ_LLM_PROVIDER=command"));
    assert_non_null(strstr(problem.message, "ASKQ_LLM_COMMAND"));
    assert_false(LOAD("ASKQ_LLM_URL=localhost:8080"));
    assert_non_null(strstr(problem.message, "http://"));
    assert_false(LOAD("ASKQ_LLM_PROVIDER=anthropic", "ASKQ_LLM_KEY=k", "ASKQ_EMBEDDING_MODEL=e"));
    assert_non_null(strstr(problem.message, "no embeddings"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_and_a_key_are_enough),
        cmocka_unit_test(openai_itself_gets_its_own_fields),
        cmocka_unit_test(a_key_goes_only_to_its_own_provider),
        cmocka_unit_test(azure_models_are_deployments),
        cmocka_unit_test(the_window_sizes_the_schema),
        cmocka_unit_test(mistakes_say_what_to_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
