/* Requests with a stop sequence, a grammar or thinking off, against scripted replies. */
#include "planner/provider/negotiate.h"
#include "common/json.h"
#include "common/settings.h"
#include "planner/prompt.h"
#include "planner/provider/call.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define REPLY(message) "{\"choices\": [{\"finish_reason\": \"stop\", \"message\": {" message "}}]}"
#define REFUSAL(words) "{\"error\": {\"code\": 400, \"message\": \"" words "\"}}"
#define ANSWER REPLY("\"content\": \"SELECT 1\"")

static const char *const *script;
static json_t *last_sent;

/* Stands in for the network. */
bool model_call_run(job *asker, const model_call *call, fault *problem)
{
    (void)asker;
    assert_non_null(*script);
    json_decref(last_sent);
    last_sent = json_loads(call->body->data, 0, NULL);
    response answer = {.delivery = DELIVERY_ANSWERED, .status = 200};
    AUTO_BUFFER buffer text = {0};
    buffer_append_text(&text, *script++);
    json_auto_t *body = json_loads(text.data, 0, NULL);
    return fault_check_response(problem, &answer, body) &&
           call->read(call->reader, body, &text, problem);
}

/* Every reply of the script must be asked for, and only "SELECT 1" may be taken. */
static bool ask(model *target, const char *const *replies)
{
    script = replies;
    json_auto_t *messages = json_array();
    messages_add(messages, "user", "How many?");
    job asker = {0};
    chat_reply reply = {0};
    exchange chat = {
        .asker = &asker,
        .target = target,
        .request = {.messages = messages,
                    .stop = "```\n\n",
                    .grammar = "g",
                    .skips_thinking = true},
        .reply = &reply,
    };
    fault problem = {0};
    bool answered = negotiate(&chat, &problem);
    assert_null(*script);
    if (answered)
        assert_string_equal(buffer_text(&reply.text), "SELECT 1");
    buffer_release(&reply.text);
    return answered;
}

#define ASK(target, ...) ask(target, (const char *const[]){__VA_ARGS__, NULL})

static model new_model(void)
{
    return (model){.provider = provider_find("llamacpp"), .max_tokens = 1024};
}

static void a_stop_within_thinking_gives_no_draft(void **state)
{
    (void)state;
    static const char *const drafts[] = {
        REPLY("\"content\": \"\", \"reasoning_content\": \"```sql\\nSELECT 0\\n\""),
        REPLY("\"content\": null, \"reasoning\": \"```sql\\nSELECT 0\\n\""),
        REPLY("\"content\": \"<think>```sql\\nSELECT 0\\n\""),
        REPLY("\"content\": \"\""),
        NULL,
    };
    for (const char *const *draft = drafts; *draft; draft++) {
        model target = new_model();
        assert_true(ASK(&target, *draft, REPLY("\"reasoning\": \"SELECT 1\"")));
        assert_true(ASK(&target, ANSWER));
        assert_null(field(last_sent, "stop"));
    }
}

static void an_answer_after_thinking_keeps_the_stop(void **state)
{
    (void)state;
    model target = new_model();
    assert_true(ASK(&target, REPLY("\"content\": \"SELECT 1\", \"reasoning\": \"SELECT 0\"")));
    assert_true(ASK(&target, ANSWER));
    assert_non_null(field(last_sent, "stop"));
}

static void a_refused_field_stays_out(void **state)
{
    (void)state;
    model target = new_model();
    assert_true(ASK(&target, REFUSAL("'stop' is not supported"), REFUSAL("Failed to parse grammar"),
                    REFUSAL("Unknown field chat_template_kwargs"), ANSWER));
    assert_true(ASK(&target, ANSWER));
    assert_null(field(last_sent, "stop"));
    assert_null(field(last_sent, "grammar"));
    assert_null(field(last_sent, "chat_template_kwargs"));
}

static void a_chance_word_in_an_error_is_not_remembered(void **state)
{
    (void)state;
    model target = new_model();
    assert_false(ASK(&target, REFUSAL("The runner stopped"), REFUSAL("The runner stopped")));
    assert_true(ASK(&target, ANSWER));
    assert_non_null(field(last_sent, "stop"));
}

int main(void)
{
    failure why;
    if (!setting_override("llm_cache", "off", &why))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_within_thinking_gives_no_draft),
        cmocka_unit_test(an_answer_after_thinking_keeps_the_stop),
        cmocka_unit_test(a_refused_field_stays_out),
        cmocka_unit_test(a_chance_word_in_an_error_is_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
