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
    [FAULT_AUTHENTICATION] = {"authentication", "refused the key", ""},
    [FAULT_FORBIDDEN] = {"forbidden", "is not open to this account", ""},
    [FAULT_QUOTA] = {"quota", "is out of credit or quota", ""},
    [FAULT_NOT_FOUND] = {"not_found", "was not found", ""},
    [FAULT_OVERFLOW] = {"context_overflow", "cannot fit the prompt in its context",
                        " Lower ASKQ_CONTEXT_TOKENS, or give the model a larger context."},
    [FAULT_THINKING] = {"thinking", "spent its token limit on thinking",
                        " Raise ASKQ_LLM_MAX_TOKENS, or use a model that thinks less."},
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
    "insufficient_quota", "credit_balance", "credit balance",     "spend_limit",
    "spend limit",        "usage limits",   "key limit exceeded", NULL,
};

/* Not every provider answers 401 to a bad key, or 404 for a model that it lacks. */
static const char *const key_phrases[] = {
    "valid API key",   "invalid_api_key",    "incorrect API key",
    "API key expired", "reported as leaked", NULL,
};

static const char *const missing_phrases[] = {
    "model_not_found",
    "model not found",
    "invalid_model",
    "invalid model",
    "not a valid model",
    "unknown model",
    "unknown_model",
    "model_decommissioned",
    "model not exist",
    "' not found",
    NULL,
};

static const char *const moderation_phrases[] = {
    "\"content_filter\"", "content_policy_violation", "requires moderation", "flagged_input", NULL,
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
    /* This comes first, since such an error may quote the prompt. */
    if ((status == 400 || status == 403) && contains_any(text, moderation_phrases))
        return FAULT_REFUSED;
    if (status == 401 || contains_any(text, key_phrases))
        return FAULT_AUTHENTICATION;
    if (status == 402)
        return has_retry_after ? FAULT_RATE_LIMITED : FAULT_QUOTA;
    if (contains_any(text, quota_phrases))
        return FAULT_QUOTA;
    if (status == 403)
        return FAULT_FORBIDDEN;
    /* OpenAI's answer when a cap is spent before the first word. */
    if (status == 400 && strcasestr(text, "model output limit was reached"))
        return FAULT_THINKING;
    if (status == 413 || contains_any(text, overflow_phrases))
        return FAULT_OVERFLOW;
    if (status == 429)
        return FAULT_RATE_LIMITED;
    if (status == 404 || status == 410 || (status == 400 && contains_any(text, missing_phrases)))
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

static const char *words_of(const json_t *error, const char *fallback)
{
    return json_is_string(error) ? json_string_value(error)
                                 : field_text_or(error, "message", fallback);
}

/* OpenRouter's own message says only that the provider behind it failed. What that one said is in
 * `raw`: an object, JSON in a string, or plain text. */
static void append_upstream_words(buffer *out, const json_t *metadata)
{
    json_t *raw = field(metadata, "raw");
    if (!raw)
        return;
    const char *text = json_string_value(raw);
    json_auto_t *body = text ? json_loads(text, 0, NULL) : json_incref(raw);
    const char *words = words_of(find_error(body) ? find_error(body) : body, text);
    buffer_printf(out, "; %s said: ", field_text_or(metadata, "provider_name", "it"));
    if (words)
        buffer_append_text(out, words);
    else
        json_append(out, raw);
}

static bool classify_answer(fault *self, const response *answer, const json_t *error)
{
    const char *text = buffer_text(&answer->body);
    AUTO_BUFFER buffer words = {0};
    buffer_append_text(&words, words_of(error, text));
    append_upstream_words(&words, field(error, "metadata"));
    AUTO_BUFFER buffer searched = {0};
    if (error)
        append_error(&searched, error);
    else
        buffer_append_text(&searched, text);

    long status = answer->status == 200 ? (long)field_integer(error, "code", 200) : answer->status;
    fault_set(self, class_of(status, buffer_text(&searched), answer->retry_after_ms > 0),
              "HTTP %ld %s", answer->status, buffer_text(&words));
    self->retry_after_ms = answer->retry_after_ms > 0 ? answer->retry_after_ms
                                                      : wait_in_message_ms(buffer_text(&words));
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

/* The advice that depends on which setting chose the model. */
static void append_own_advice(buffer *out, fault_class class, const model *target)
{
    if (class == FAULT_AUTHENTICATION)
        buffer_printf(out, " Check %s.", target->key_setting);
    if (class == FAULT_FORBIDDEN)
        buffer_printf(out,
                      " See what the account's plan, region and key permissions allow, or name "
                      "another model in %s.",
                      target->setting);
    if (class != FAULT_NOT_FOUND)
        return;
    buffer_printf(out, " Check %s and the URL.", target->setting);
    if (target->provider->missing_advice)
        buffer_printf(out, " %s", target->provider->missing_advice);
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
    append_own_advice(out, self->class, target);
}
