/* The URLs that people paste, and what is called for each. */
#include "planner/provider/address.h"
#include "common/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void the_path_goes_before_the_query(void **state)
{
    (void)state;
    static const struct {
        const wire_format *format;
        const char *given;
        const char *called;
    } cases[] = {
        {&openai_format, "http://h/v1//", "http://h/v1/chat/completions"},
        {&openai_format, "http://h/v1/?a=b/&c#top", "http://h/v1/chat/completions?a=b/&c"},
        {&openai_format, "http://h?a=b", "http://h/chat/completions?a=b"},
        {&openai_format, "http://h/v1/chat/completions?", "http://h/v1/chat/completions"},
        {&ollama_format, "http://h/v1?a=b", "http://h/api/chat?a=b"},
        {&anthropic_format, "http://h?a=b", "http://h/v1/messages?a=b"},
        {&anthropic_format, "http://h/v1/messages", "http://h/v1/messages"},
        {&azure_format, "https://h/", "https://h/openai/v1/chat/completions"},
        {&azure_format, "https://h/openai/v1/?api-version=preview",
         "https://h/openai/v1/chat/completions?api-version=preview"},
        {&azure_format, "https://h/openai/responses?api-version=2025-04-01-preview",
         "https://h/openai/v1/chat/completions"},
        {&azure_format, "https://h/openai/deployments/d/chat/completions?api-version=1",
         "https://h/openai/deployments/d/chat/completions?api-version=1"},
        {&azure_format, "https://h/openai/deployments/d",
         "https://h/openai/deployments/d/chat/completions?api-version=2024-10-21"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *base = address_base(cases[i].given, cases[i].format);
        AUTO_FREE char *called = address_of(base, cases[i].format->chat_path);
        assert_string_equal(called, cases[i].called);
    }
}

static void other_endpoints_keep_the_query(void **state)
{
    (void)state;
    AUTO_FREE char *listed = address_of("http://h/v1?a=b", "/models?limit=9");
    assert_string_equal(listed, "http://h/v1/models?limit=9&a=b");
    AUTO_FREE char *beside = address_beside("http://h/llm/v1?a=b", "/props");
    assert_string_equal(beside, "http://h/llm/props?a=b");
    assert_null(address_beside("http://h/openai", "/props"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_path_goes_before_the_query),
        cmocka_unit_test(other_endpoints_keep_the_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
