#include "planner/options.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/prompt.h"
#include "planner/provider/models.h"
#include <assert.h>

enum { DEFAULT_EXAMPLES = 3, VOTING_STYLES = 3 };
/* In hundredths. */
enum { COOLEST_VOTE = 20, WARMEST_VOTE = 80 };

static bool refuse_option(const shape_field *option, failure *why)
{
    AUTO_BUFFER buffer expected = {0};
    if (option->type == SHAPE_CHOICE) {
        for (size_t i = 0; option->choices[i]; i++)
            buffer_printf(&expected, "%s%s", i > 0 ? ", " : "one of: ", option->choices[i]);
    } else if (option->type == SHAPE_NUMBER) {
        buffer_printf(&expected, "a number from %g to %g", option->min, option->max);
    } else {
        assert(option->type == SHAPE_FLAG);
        buffer_append_text(&expected, "true or false");
    }
    return fail(why, KIND_INVALID_REQUEST, "The option %s must be %s.", option->name,
                buffer_text(&expected));
}

static bool check_options(const json_t *given, failure *why)
{
    const shape *known = &request_options_shape;
    request_options unused;
    if (shape_decode(known, given, &unused, (shape_rules){.noun = "option"}, why))
        return true;
    for (size_t i = 0; i < known->field_count; i++)
        if (text_equal(known->fields[i].name, why->name))
            return refuse_option(&known->fields[i], why);
    return false;
}

static void place_in_vote(plan_options *self, const task_input *input, vary_option vary)
{
    int64_t count = input->candidates;
    int64_t index = input->candidate;
    if (count < 2 || index < 0 || index >= count)
        return;
    int64_t hundredths = COOLEST_VOTE + (WARMEST_VOTE - COOLEST_VOTE) * index / (count - 1);
    self->chosen.temperature = (double)hundredths / 100;
    self->seed = index + 1;
    if (vary == OPTION_VARY_ALL)
        self->model = (size_t)index;
}

/* Whoever asks for JSON, or has rewritten a part of the rich prompt, means to have that prompt. */
static bool wants_rich_prompt(bool asks_for_json)
{
    static const char *const parts[] = {"cards.txt", "format-text.txt", "format-json.txt",
                                        "format-json.json", "demonstration.txt"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (prompt_is_replaced(parts[i]))
            return true;
    return asks_for_json;
}

static style_option usual_style(size_t candidate, bool asks_for_json)
{
    failure unusable;
    bool is_local = models_usable(&unusable) && model_for_candidate(candidate)->provider->is_local;
    bool is_compact = setting_is_given("llm_compact")
                          ? setting_on("llm_compact")
                          : is_local && !wants_rich_prompt(asks_for_json);
    return is_compact ? OPTION_COMPACT : (style_option)(candidate % VOTING_STYLES);
}

/* A small local model gains nothing for the time, and rows that a model may not see teach it
 * nothing. */
static int64_t usual_probes(const plan_options *self, const task_input *input)
{
    failure unusable;
    bool is_hosted =
        models_usable(&unusable) && !model_for_candidate(self->model)->provider->is_local;
    bool is_rich = self->chosen.style != OPTION_COMPACT && self->chosen.style != OPTION_BARE;
    bool shows_rows = input->source && input->source->options.privacy == PRIVACY_LEVEL_RESULTS;
    return is_hosted && is_rich && shows_rows ? PROBE_ROUNDS_USUAL : 0;
}

static request_options defaults_of(style_option style, double temperature)
{
    bool is_full = style != OPTION_BARE;
    return (request_options){
        .style = style,
        .retrieval = is_full ? OPTION_AUTO : OPTION_NEVER,
        .examples = is_full ? DEFAULT_EXAMPLES : 0,
        .temperature = temperature,
        .bm25 = true,
        .embeddings = true,
        .key_hop = true,
        .values = is_full,
        .samples = is_full,
        .hints = is_full,
        .python = true,
        .structured = is_full,
    };
}

/* The default style depends on `vary` and `structured`, and the other defaults on the style. So the
 * request's options are laid over each of these in turn. */
bool plan_options_read(plan_options *self, const task_input *input, failure *why)
{
    *self = (plan_options){0};
    if (!check_options(input->options, why))
        return false;
    request_options asked = {.structured = setting_is_given("llm_structured") &&
                                           setting_on("llm_structured")};
    request_options_apply(&asked, input->options);
    place_in_vote(self, input, asked.vary);

    self->chosen.style = usual_style(self->model, asked.structured);
    request_options_apply(&self->chosen, input->options);

    self->chosen = defaults_of(self->chosen.style, self->chosen.temperature);
    self->chosen.probes = usual_probes(self, input);
    request_options_apply(&self->chosen, input->options);
    if (input->others.count > 0)
        self->chosen.probes = 0; /* a probe names no source */
    return true;
}
