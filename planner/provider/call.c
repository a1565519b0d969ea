#include "planner/provider/call.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/provider/address.h"
#include "planner/provider/command.h"
#include <math.h>

enum {
    FIRST_BACKOFF_MS = 250,
    BACKOFF_DOUBLINGS_MAX = 6,
    /* A provider that asks for a longer wait counts as unavailable. */
    RETRY_WAIT_MAX_MS = 60000,
    UNREACHABLE_RETRIES = 2,
    /* A server that is restarting refuses at once. A silent address is not waited for twice. */
    UNREACHABLE_PATIENCE_MS = 5000,
    LOADING_POLL_MS = 500,
    PROBE_TIMEOUT_MS = 15000,
    NO_RETRY = -1,
};

static int64_t timeout_ms(void)
{
    return (int64_t)fmin(setting_number("llm_timeout") * 1000, INT32_MAX);
}

static bool wait_for_permit(job *asker, const model_call *call)
{
    message *request = message_new("permit");
    field_set_integer(request->head, "tokens",
                      asker->spent.input_tokens + asker->spent.output_tokens + call->tokens);
    field_set_text(request->head, "model", model_billed_as(call->target));
    field_set_integer(request->head, "input_tokens", call->prompt_tokens);
    field_set_integer(request->head, "output_tokens", call->tokens - call->prompt_tokens);
    field_set_text(request->head, "provider", call->target->server);
    field_set_integer(request->head, "requests_per_minute",
                      setting_integer("llm_requests_per_minute"));
    AUTO_MESSAGE message *permit = job_call(asker, &request);
    if (!permit)
        return false;
    return fiber_sleep(field_integer(permit->head, "wait_ms", 0)) || job_fail_cancelled(asker);
}

/* Has every planner hold back, not only the call that was told to. */
static void share_backoff(const job *asker, const model *target, int64_t ms)
{
    message *request = message_new("backoff");
    field_set_text(request->head, "provider", target->server);
    field_set_integer(request->head, "ms", ms);
    task_call(asker->task, &request, NULL, NULL);
}

void model_send(const model *target, const char *url, const buffer *body, int64_t limit_ms,
                response *answer)
{
    const wire_format *format = target->provider->format;
    json_auto_t *headers = json_array();
    if (target->key)
        json_array_append_new(headers, json_sprintf("%s%s", format->key_header, target->key));
    if (format->extra_header)
        json_array_append_new(headers, json_string(format->extra_header));
    http_send(url, headers, body, limit_ms, answer);
}

static void send_request(const model_call *call, response *answer)
{
    const model *target = call->target;
    int64_t limit_ms = call->is_probe && !call->is_patient ? PROBE_TIMEOUT_MS : timeout_ms();
    if (target->provider->is_command) {
        command_run(target->address, call->body, limit_ms, answer);
        return;
    }
    AUTO_FREE char *url = address_of(target->address, call->path);
    model_send(target, url, call->body, limit_ms, answer);
}

static bool try_once(job *asker, const model_call *call, fault *problem)
{
    if (!call->is_probe && !wait_for_permit(asker, call))
        return fault_set(problem, FAULT_STOPPED, "%s", asker->why.kind);
    AUTO_RESPONSE response answer = {0};
    send_request(call, &answer);
    if (answer.delivery == DELIVERY_CANCELLED)
        job_fail_cancelled(asker);
    /* The provider bills a prompt whose reply nobody waited for, so the budget does too. */
    bool is_abandoned =
        answer.delivery == DELIVERY_CANCELLED || answer.delivery == DELIVERY_TIMED_OUT;
    if (is_abandoned && call->prompt_tokens > 0)
        job_spend(asker, model_billed_as(call->target), call->prompt_tokens, 0);

    /* A model can stop in the middle of a character. */
    AUTO_BUFFER buffer text = {0};
    text_append_utf8(&text, buffer_text(&answer.body), answer.body.size);
    json_auto_t *body = json_loadb(buffer_text(&text), text.size, JSON_ALLOW_NUL, NULL);
    return fault_check_response(problem, &answer, body) &&
           call->read(call->reader, body, &text, problem);
}

/* Jittered, so that calls which failed together do not return together. */
static int64_t backoff_ms(int64_t retries)
{
    int64_t least = (int64_t)FIRST_BACKOFF_MS
                    << (retries < BACKOFF_DOUBLINGS_MAX ? retries : BACKOFF_DOUBLINGS_MAX);
    return least + clock_monotonic_us() % least;
}

static int64_t retry_wait_ms(const fault *problem, int64_t retries, int64_t started_ms)
{
    int64_t elapsed_ms = clock_monotonic_ms() - started_ms;
    if (problem->class == FAULT_LOADING)
        return elapsed_ms < timeout_ms() ? LOADING_POLL_MS : NO_RETRY;
    bool may_pass = problem->class == FAULT_RATE_LIMITED || problem->class == FAULT_SERVER ||
                    (problem->class == FAULT_UNREACHABLE && retries < UNREACHABLE_RETRIES &&
                     elapsed_ms < UNREACHABLE_PATIENCE_MS);
    if (!may_pass || retries >= setting_integer("llm_retries") ||
        problem->retry_after_ms > RETRY_WAIT_MAX_MS)
        return NO_RETRY;
    return problem->retry_after_ms > 0 ? problem->retry_after_ms : backoff_ms(retries);
}

bool model_call_run(job *asker, const model_call *call, fault *problem)
{
    int64_t started_ms = clock_monotonic_ms();
    int64_t retries = 0;
    while (!try_once(asker, call, problem)) {
        int64_t wait_ms = call->is_probe ? NO_RETRY : retry_wait_ms(problem, retries, started_ms);
        if (wait_ms == NO_RETRY)
            return false;
        if (problem->class == FAULT_RATE_LIMITED || problem->retry_after_ms > 0)
            share_backoff(asker, call->target, wait_ms);
        if (problem->class != FAULT_LOADING) {
            retries++;
            log_write(LEVEL_INFO, task_run_id(asker->task), "Calling %s again in %lld ms: %s",
                      call->target->server, (long long)wait_ms, fault_name(problem->class));
        }
        if (!fiber_sleep(wait_ms)) {
            job_fail_cancelled(asker);
            return fault_set(problem, FAULT_STOPPED, "cancelled");
        }
    }
    return true;
}
