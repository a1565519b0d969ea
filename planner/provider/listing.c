#include "planner/provider/listing.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/provider/address.h"
#include "planner/provider/call.h"
#include <math.h>

enum {
    LISTING_TIMEOUT_MS = 3000,
    /* A server may be started again with another model or window. */
    KEPT_MS = 600000,
    /* For a server that was down or loading, and for a list that an error is about to show. */
    KEPT_BRIEFLY_MS = 10000,
    NAMES_KEPT_MAX = 5000,
    NAMES_SHOWN = 8,
    NAME_MAX_BYTES = 100,
    WINDOW_MIN_TOKENS = 256,
};

/* One round of questions to a server. */
typedef struct {
    model *target;
    bool is_unanswered;
} inquiry;

/* A new reference, or NULL. It posts `question`, unless that is NULL. */
static json_t *fetch(inquiry *self, const char *url, const buffer *question)
{
    if (!url || self->is_unanswered)
        return NULL;
    AUTO_RESPONSE response answer = {0};
    double limit_ms = fmin(setting_number("llm_timeout") * 1000, LISTING_TIMEOUT_MS);
    model_send(self->target, url, question, (int64_t)limit_ms, &answer);
    self->is_unanswered =
        answer.delivery != DELIVERY_ANSWERED || answer.status == 429 || answer.status == 503;
    if (self->is_unanswered || answer.status != 200)
        return NULL;
    return json_loadb(buffer_text(&answer.body), answer.body.size, 0, NULL);
}

static const json_t *entries_of(const json_t *listing)
{
    if (json_is_array(listing))
        return listing;
    return field(listing, "data") ? field(listing, "data") : field(listing, "models");
}

/* Gemini lists its models under a prefix that a request may leave out. */
static const char *without_prefix(const char *name)
{
    static const char prefix[] = "models/";
    return text_starts_with(name, prefix) ? name + strlen(prefix) : name;
}

static const char *name_of(const json_t *entry)
{
    const char *other = field_text_or(entry, "key", field_text_or(entry, "name", ""));
    return without_prefix(field_text_or(entry, "id", other));
}

/* A server with one model answers to any name. */
static const json_t *find_entry(const json_t *listing, const model *target)
{
    const json_t *entries = entries_of(listing);
    for (size_t i = 0; target->name && i < json_array_size(entries); i++)
        if (text_equal(name_of(json_array_get(entries, i)), without_prefix(target->name)))
            return json_array_get(entries, i);
    return json_array_size(entries) == 1 ? json_array_get(entries, 0) : NULL;
}

static int64_t window_in(const json_t *object, const char *name)
{
    int64_t tokens = field_integer(object, name, 0);
    return tokens >= WINDOW_MIN_TOKENS && tokens < INT32_MAX ? tokens : 0;
}

static int64_t listed_window(const json_t *entry)
{
    static const char *const names[] = {
        "max_model_len",      /* vLLM, SGLang */
        "context_length",     /* OpenRouter, Together */
        "context_window",     /* Groq */
        "max_context_length", /* Mistral */
        "max_input_tokens",   /* Anthropic */
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (window_in(entry, names[i]))
            return window_in(entry, names[i]);
    /* Not llama.cpp's n_ctx_train, which may be far more than it was started with. */
    return window_in(field(entry, "meta"), "n_ctx");
}

static int64_t llamacpp_window(inquiry *self)
{
    AUTO_FREE char *url = address_beside(self->target->address, "/props");
    json_auto_t *properties = fetch(self, url, NULL);
    return window_in(field(properties, "default_generation_settings"), "n_ctx");
}

/* Only a loaded model's counts: LM Studio loads one with far less than its maximum. */
static int64_t lm_studio_window(inquiry *self)
{
    AUTO_FREE char *url = address_beside(self->target->address, "/api/v1/models");
    json_auto_t *listing = fetch(self, url, NULL);
    const json_t *loaded = field(find_entry(listing, self->target), "loaded_instances");
    return window_in(field(json_array_get(loaded, 0), "config"), "context_length");
}

/* What the model was trained for, to which Ollama lowers the context that it is asked for. */
static int64_t ollama_window(inquiry *self)
{
    json_auto_t *question = json_object();
    field_set_text(question, "model", self->target->name);
    AUTO_BUFFER buffer body = {0};
    json_append(&body, question);
    AUTO_FREE char *url = address_of(self->target->address, "/api/show");
    json_auto_t *shown = fetch(self, url, &body);
    const json_t *facts = field(shown, "model_info");
    AUTO_FREE char *name =
        text_format("%s.context_length", field_text_or(facts, "general.architecture", ""));
    return window_in(facts, name);
}

static int64_t find_window(inquiry *self, const json_t *entry)
{
    const provider *preset = self->target->provider;
    int64_t window = listed_window(entry);
    if (!window && preset->format == &ollama_format)
        window = ollama_window(self);
    if (!window && (preset->format == &llamacpp_format || preset == provider_compatible()))
        window = llamacpp_window(self);
    if (!window && preset == provider_compatible())
        window = lm_studio_window(self);
    return window;
}

static json_t *names_in(const json_t *listing)
{
    const json_t *entries = entries_of(listing);
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(entries) && i < NAMES_KEPT_MAX; i++)
        if (name_of(json_array_get(entries, i))[0])
            json_array_append_new(names, json_string(name_of(json_array_get(entries, i))));
    return names;
}

/* What was learnt before stands when the server does not answer. */
static void ask_server(model *target)
{
    inquiry self = {.target = target};
    AUTO_FREE char *url = address_of(target->address, target->provider->format->models_path);
    json_auto_t *listing = fetch(&self, url, NULL);
    const json_t *entry = find_entry(listing, target);
    int64_t window = find_window(&self, entry);
    if (fiber_is_cancelled())
        return;
    target->listing.asked_ms = clock_monotonic_ms();
    target->listing.is_answered = !self.is_unanswered;
    if (!self.is_unanswered)
        target->told_window = window;
    if (!listing)
        return;
    json_decref(target->listing.names);
    target->listing.names = names_in(listing);
    free(target->listing.shutdown_date);
    target->listing.shutdown_date = text_copy(field_text(entry, "shutdown_date"));
}

static bool is_fresh(const model *target, int64_t kept_ms)
{
    int64_t age_ms = clock_monotonic_ms() - target->listing.asked_ms;
    return target->listing.asked_ms > 0 &&
           age_ms < (target->listing.is_answered ? kept_ms : KEPT_BRIEFLY_MS);
}

static void refresh(model *target, int64_t kept_ms)
{
    if (target->provider->is_command || !target->provider->format->models_path ||
        is_fresh(target, kept_ms) || !fiber_lock_take(&target->listing.lock))
        return;
    if (!is_fresh(target, kept_ms))
        ask_server(target);
    fiber_lock_release(&target->listing.lock);
}

void listing_learn(model *target)
{
    refresh(target, KEPT_MS);
}

void listing_learn_for_plans(void)
{
    failure unused;
    if (models_usable(&unused))
        listing_learn(model_for_candidate(0));
}

const char *listing_shutdown_date(const model *target)
{
    return target->listing.shutdown_date;
}

/* The share of their pairs of letters that two names have in common. Unlike an edit distance, it
 * finds a name under a vendor's prefix as well as one that is misspelt. */
static double likeness(const char *wanted, const char *name)
{
    size_t shared = 0;
    for (const char *at = wanted; at[0] && at[1]; at++)
        shared += strcasestr(name, (const char[]){at[0], at[1], '\0'}) != NULL;
    return (double)shared / (double)(strlen(wanted) + strlen(name) + 1);
}

static size_t find_nearest(const json_t *names, const char *wanted)
{
    size_t nearest = 0;
    double best = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        double each = likeness(wanted, json_string_value(json_array_get(names, i)));
        if (each > best) {
            best = each;
            nearest = i;
        }
    }
    return nearest;
}

void listing_append_nearest(buffer *out, const json_t *names, const char *wanted)
{
    json_auto_t *left = json_array();
    for (size_t i = 0; i < json_array_size(names); i++)
        if (!text_equal(json_string_value(json_array_get(names, i)), wanted))
            json_array_append(left, json_array_get(names, i));
    if (json_array_size(left) == 0)
        return;
    for (size_t shown = 0; shown < NAMES_SHOWN && json_array_size(left) > 0; shown++) {
        size_t nearest = find_nearest(left, wanted ? wanted : "");
        buffer_append_text(out, shown == 0 ? " The server offers " : ", ");
        excerpt_append_line(out, json_string_value(json_array_get(left, nearest)), NAME_MAX_BYTES);
        json_array_remove(left, nearest);
    }
    if (json_array_size(left) > 0)
        buffer_printf(out, " and %zu more", json_array_size(left));
    buffer_append_char(out, '.');
}

void listing_describe_fault(buffer *out, const fault *problem, model *target)
{
    fault_describe(out, problem, target);
    if (problem->class != FAULT_NOT_FOUND && problem->class != FAULT_FORBIDDEN)
        return;
    refresh(target, KEPT_BRIEFLY_MS);
    listing_append_nearest(out, target->listing.names, target->name);
}
