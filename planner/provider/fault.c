#include "planner/provider/fault.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"

static const struct {
    const char *name;
    const char *what;
    const char *advice;
} classes[] = {
    [FAULT_NONE] = {"none", "answered", ""},
    [FAULT_UNREACHABLE] = {"unreachable", "cannot be reached",
                           " Start the server, or correct ASKQ_LLM_URL."},
    [FAULT_LOADING] = {"loading", "is still loading", ""},
    [FAULT_RATE_LIMITED] = {"rate_limited", "is rate limited",
                            " ASKQ_LLM_REQUESTS_PER_MINUTE keeps askq under a limit."},
    [FAULT_SERVER] = {"server", "failed", ""},
    [FAULT_TIMEOUT] = {"timeout", "timed out", " ASKQ_LLM_TIMEOUT allows more time."},
    [FAULT_AUTHENTICATION] = {"authentication", "refused the key", " Check ASKQ_LLM_KEY."},
    [FAULT_QUOTA] = {"quota", "is out of credit or quota", ""},
    [FAULT_NOT_FOUND] = {"not_found", "was not found", " Check ASKQ_LLM_MODEL and ASKQ_LLM_URL."},
    [FAULT_OVERFLOW] = {"context_overflow", "cannot fit the prompt in its context",
                        " Lower ASKQ_CONTEXT_TOKENS, or give the model a larger context."},
    [FAULT_REFUSED] = {"refused", "declined to answer", ""},
    [FAULT_BAD_REQUEST] = {"bad_request", "refused the request", ""},
    [FAULT_BAD_REPLY] = {"bad_reply", "gave no usable reply", ""},
    [FAULT_STOPPED] = {"stopped", "was not called", ""},
};

static const char *const overflow_phrases[] = {
    "context length",
    "context_length",
    "context window",
    "context size",
    "exceed_context",
    "prompt is too long",
    "reduce the length",
    "input token count",
    "too large for model",
    "request too large",
    NULL,
};

static const char *const quota_phrases[] = {
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "spend_limit",
    "spend limit",
    "usage limits",
    NULL,
};

bool fault_set(fault *self, fault_class class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    self->class = class;
    self->retry_after_ms = 0;
    vsnprintf(self->detail, sizeof self->detail, format, arguments);
    va_end(arguments);
    return false;
}

/* Each provider puts its error somewhere else, some of them inside a 200. */
static const json_t *find_error(const json_t *body)
{
    if (json_is_array(body))
        body = json_array_get(body, 0);
    if (field(body, "error"))
        return field(body, "error");
    if (text_equal(field_text(body, "object"), "error"))
        return body;
    return field(json_array_get(field(body, "choices"), 0), "error");
}

static fault_class class_of(long status, const char *text, bool has_retry_after)
{
    if (status == 401 || status == 403 || strcasestr(text, "valid API key"))
        return FAULT_AUTHENTICATION;
    if (status == 402)
        return has_retry_after ? FAULT_RATE_LIMITED : FAULT_QUOTA;
    if (contains_any(text, quota_phrases))
        return FAULT_QUOTA;
    if (status == 413 || contains_any(text, overflow_phrases))
        return FAULT_OVERFLOW;
    if (status == 429)
        return FAULT_RATE_LIMITED;
    if (status == 404)
        return FAULT_NOT_FOUND;
    if (status == 503 && strcasestr(text, "loading"))
        return FAULT_LOADING;
    if (status == 200 || status == 408 || status == 409 || status >= 500)
        return FAULT_SERVER;
    return FAULT_BAD_REQUEST;
}

/* Gemini gives the wait only in its message. */
static int64_t wait_in_message_ms(const char *text)
{
    const char *phrase = strcasestr(text, "retry in ");
    char *unit = NULL;
    double amount = phrase ? strtod(phrase + strlen("retry in "), &unit) : 0;
    if (!(amount > 0 && amount < 1e6))
        return 0;
    return (int64_t)(text_starts_with(unit, "ms") ? amount : amount * 1000);
}

/* Without the partial reply that may lie beside the error or, from Groq, within it. */
static void append_error(buffer *out, const json_t *error)
{
    json_auto_t *copy = json_deep_copy(error);
    json_object_del(copy, "failed_generation");
    json_append(out, copy);
}

static bool classify_answer(fault *self, const response *answer, const json_t *error)
{
    const char *text = buffer_text(&answer->body);
    const char *words =
        json_is_string(error) ? json_string_value(error) : field_text_or(error, "message", text);
    AUTO_BUFFER buffer searched = {0};
    if (error)
        append_error(&searched, error);
    else
        buffer_append_text(&searched, text);

    long status = answer->status == 200 ? (long)field_integer(error, "code", 200) : answer->status;
    fault_set(self, class_of(status, buffer_text(&searched), answer->retry_after_ms > 0),
              "HTTP %ld %s", answer->status, words);
    self->retry_after_ms =
        answer->retry_after_ms > 0 ? answer->retry_after_ms : wait_in_message_ms(words);
    return false;
}

bool fault_check_response(fault *self, const response *answer, const json_t *body)
{
    switch (answer->delivery) {
    case DELIVERY_UNREACHABLE:
        return fault_set(self, FAULT_UNREACHABLE, "%s", answer->problem);
    case DELIVERY_BROKEN:
        return fault_set(self, FAULT_SERVER, "%s", answer->problem);
    case DELIVERY_FAILED:
        return fault_set(self, FAULT_BAD_REPLY, "%s", answer->problem);
    case DELIVERY_TIMED_OUT:
        return fault_set(self, FAULT_TIMEOUT, "no reply came");
    case DELIVERY_CANCELLED:
        return fault_set(self, FAULT_STOPPED, "cancelled");
    case DELIVERY_ANSWERED:
        break;
    }
    const json_t *error = find_error(body);
    if (answer->status != 200 || error)
        return classify_answer(self, answer, error);
    self->class = FAULT_NONE;
    return true;
}

const char *fault_name(fault_class class)
{
    return classes[class].name;
}

void fault_describe(buffer *out, const fault *self, const model *target)
{
    AUTO_BUFFER buffer detail = {0};
    const char *rest = self->detail;
    /* Servers echo a key that they refuse. A very short one is a placeholder, not a secret. */
    size_t key_size = target->key ? strlen(target->key) : 0;
    for (const char *key; key_size > 4 && (key = strstr(rest, target->key)); rest = key + key_size)
        buffer_printf(&detail, "%.*s[key]", (int)(key - rest), rest);
    buffer_append_text(&detail, rest);

    buffer_printf(out, "The model %s%s%s %s %s (", target->name ? target->name : "",
                  target->name ? " " : "", target->provider->is_command ? "behind the" : "at",
                  target->server, classes[self->class].what);
    excerpt_append_line(out, buffer_text(&detail), 400);
    buffer_printf(out, ").%s", classes[self->class].advice);
}
