#include "planner/options.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/prompt.h"
#include "planner/provider/models.h"

enum { DEFAULT_EXAMPLES = 3, VOTING_STYLES = 3, TEMPERATURE_MAX = 2 };
/* In hundredths. */
enum { COOLEST_VOTE = 20, WARMEST_VOTE = 80 };
enum { VARY_ALL, VARY_TEMPERATURE };

static const char *const style_names[] = {"cards", "mschema", "divide", "bare", "compact", NULL};
static const char *const retrieval_names[] = {"auto", "always", "never", NULL};
static const char *const vary_names[] = {"all", "temperature", NULL};

const char *style_name(prompt_style style)
{
    return style_names[style];
}

/* Each of these readers leaves *value alone when the option is absent. */

static bool read_choice(const json_t *options, const char *name, const char *const *choices,
                        int *value, failure *why)
{
    if (!field(options, name))
        return true;
    AUTO_BUFFER buffer listed = {0};
    for (int i = 0; choices[i]; i++) {
        if (text_equal(field_text(options, name), choices[i])) {
            *value = i;
            return true;
        }
        buffer_printf(&listed, "%s%s", i > 0 ? ", " : "", choices[i]);
    }
    return fail(why, KIND_INVALID_REQUEST, "The option %s must be one of: %s.", name,
                buffer_text(&listed));
}

static bool read_number(const json_t *options, const char *name, int most, double *value,
                        failure *why)
{
    if (!field(options, name))
        return true;
    *value = field_number(options, name, -1);
    return (*value >= 0 && *value <= most) ||
           fail(why, KIND_INVALID_REQUEST, "The option %s must be a number from 0 to %d.", name,
                most);
}

static bool read_switches(plan_options *self, const json_t *options, failure *why)
{
    bool is_full = self->style != STYLE_BARE;
    const struct {
        const char *name;
        bool *value;
        bool usual;
    } switches[] = {
        {"bm25", &self->bm25, true},          {"embeddings", &self->embeddings, true},
        {"key_hop", &self->key_hop, true},    {"values", &self->values, is_full},
        {"samples", &self->samples, is_full}, {"hints", &self->hints, is_full},
        {"python", &self->python, true},      {"structured", &self->structured, is_full},
        {"skeleton", &self->skeleton, false},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const json_t *given = field(options, switches[i].name);
        if (given && !json_is_boolean(given))
            return fail(why, KIND_INVALID_REQUEST, "The option %s must be true or false.",
                        switches[i].name);
        *switches[i].value = given ? json_is_true(given) : switches[i].usual;
    }
    return true;
}

static bool read_candidate(plan_options *self, const json_t *fields, failure *why)
{
    int vary = VARY_ALL;
    if (!read_choice(field(fields, "options"), "vary", vary_names, &vary, why))
        return false;
    int64_t count = field_integer(fields, "candidates", 1);
    int64_t index = field_integer(fields, "candidate", 0);
    if (count < 2 || index < 0 || index >= count)
        return true;
    int64_t hundredths = COOLEST_VOTE + (WARMEST_VOTE - COOLEST_VOTE) * index / (count - 1);
    self->temperature = (double)hundredths / 100;
    self->seed = index + 1;
    if (vary == VARY_ALL)
        self->model = (size_t)index;
    return true;
}

/* Whoever asks for JSON, or has rewritten a part of the rich prompt, means to have that prompt. */
static bool wants_rich_prompt(const json_t *options)
{
    static const char *const parts[] = {"cards.txt", "format-text.txt", "format-json.txt",
                                        "format-json.json", "demonstration.txt"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (prompt_is_replaced(parts[i]))
            return true;
    return field_flag_or(options, "structured",
                         setting_is_given("llm_structured") && setting_on("llm_structured"));
}

static bool read_style(plan_options *self, const json_t *options, failure *why)
{
    failure unusable;
    bool is_local =
        models_usable(&unusable) && model_for_candidate(self->model)->provider->is_local;
    bool is_compact = setting_is_given("llm_compact") ? setting_on("llm_compact")
                                                      : is_local && !wants_rich_prompt(options);
    int style = is_compact ? STYLE_COMPACT : (int)(self->model % VOTING_STYLES);
    if (!read_choice(options, "style", style_names, &style, why))
        return false;
    self->style = (prompt_style)style;
    return true;
}

bool plan_options_read(plan_options *self, const json_t *fields, failure *why)
{
    *self = (plan_options){0};
    const json_t *options = field(fields, "options");
    if (!read_candidate(self, fields, why) || !read_style(self, options, why))
        return false;

    int retrieval = self->style == STYLE_BARE ? RETRIEVAL_NEVER : RETRIEVAL_AUTO;
    double examples = self->style == STYLE_BARE ? 0 : DEFAULT_EXAMPLES;
    if (!read_choice(options, "retrieval", retrieval_names, &retrieval, why) ||
        !read_number(options, "examples", EXAMPLES_MAX, &examples, why) ||
        !read_number(options, "temperature", TEMPERATURE_MAX, &self->temperature, why))
        return false;
    self->retrieval = (retrieval_policy)retrieval;
    self->examples = (size_t)examples;
    return read_switches(self, options, why);
}
