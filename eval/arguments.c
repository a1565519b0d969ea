#include "eval/arguments.h"
#include "client/console/flag.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "eval/configurations.h"
#include <getopt.h>
#include <string.h>

static const flag flags[] = {
    {"dataset", 0, FLAG_CHOICE, "bird|spider", "A benchmark"},
    {"data", 0, FLAG_TEXT, "DIR", "The benchmark's folder"},
    {"postgres", 0, FLAG_TEXT, "URL", "BIRD's PostgreSQL database; a password goes in PGPASSWORD"},
    {"questions", 0, FLAG_TEXT, "FILE", "Your own questions and gold queries: CSV or JSON Lines"},
    {"reviewed", 0, FLAG_SWITCH, NULL, "The questions that were corrected in the review list"},
    {"db", 'd', FLAG_TEXT, "NAME", "The database for your questions that name none"},
    {"sample", 0, FLAG_INTEGER, "N", "Only the first N questions of the seeded order"},
    {"seed", 0, FLAG_INTEGER, "N", "Seed of that order (default 0)"},
    {"split", 0, FLAG_CHOICE, "all|dev|test", "All of that order, or its first or second half"},
    {"config", 0, FLAG_TEXT, "NAME", "A configuration, from the list below (default defaults)"},
    {"option", 0, FLAG_LIST, "NAME=VALUE", "Change one of the configuration's options"},
    {"parallel", 0, FLAG_INTEGER, "N", "Questions in flight (default 8)"},
    {"id", 0, FLAG_TEXT, "NAME", "Evaluations with the same id share their finished runs"},
    {"predictions", 0, FLAG_TEXT, "FILE", "Predictions in BIRD's format"},
    {"keys", 0, FLAG_CHOICE, "id|position", "What its keys are (default id; position for Spider)"},
    {"row-cap", 0, FLAG_INTEGER, "N", "The most rows in a result (default 1000000)"},
    {"timeout", 0, FLAG_DURATION, "SECONDS", "Time for one query"},
    {"min-accuracy", 0, FLAG_TEXT, "SHARE", "Exit with 1 below this accuracy: 0.8 or 80%"},
    {"output", 'o', FLAG_TEXT, "FILE", "Write the report here, and its page beside it as .html"},
    /* Every subcommand takes those from here on. */
    {"json", 0, FLAG_SWITCH, NULL, "Print JSON"},
    {"help", 'h', FLAG_SWITCH, NULL, "Show this help"},
    {"version", 0, FLAG_SWITCH, NULL, "Show the version"},
};

enum { COMMON_FLAGS = 3, FIRST_LONG_CODE = 256, HELP_COLUMN = 30 };

/* The row cap is the broker's default ceiling, since BIRD's rule needs whole results. */
enum { DEFAULT_PARALLEL = 8, DEFAULT_ROW_CAP = 1000000 };

static const shape_field argument_fields[] = {
    {"dataset", AS_TEXT(arguments, dataset)},
    {"data", AS_TEXT(arguments, data)},
    {"postgres", AS_TEXT(arguments, postgres)},
    {"questions", AS_TEXT(arguments, questions)},
    {"reviewed", AS_FLAG(arguments, reviewed)},
    {"db", AS_TEXT(arguments, db)},
    {"sample", AS_INTEGER(arguments, sample)},
    {"seed", AS_INTEGER(arguments, seed)},
    {"split", AS_TEXT(arguments, split)},
    {"config", AS_TEXT(arguments, config)},
    {"option", AS_TEXTS(arguments, options)},
    {"parallel", AS_INTEGER(arguments, parallel), .fallback = DEFAULT_PARALLEL},
    {"id", AS_TEXT(arguments, id)},
    {"predictions", AS_TEXT(arguments, predictions)},
    {"keys", AS_TEXT(arguments, keys)},
    {"row_cap", AS_INTEGER(arguments, row_cap), .fallback = DEFAULT_ROW_CAP},
    {"timeout", AS_NUMBER(arguments, timeout)},
    {"min_accuracy", AS_NUMBER(arguments, min_accuracy)},
    {"output", AS_TEXT(arguments, output)},
    {"json", AS_FLAG(arguments, json)},
};
static const shape arguments_shape = {SHAPE_OF(arguments, argument_fields)};

static bool accepts(const subcommand *chosen, size_t index)
{
    return index >= COUNT_OF(flags) - COMMON_FLAGS ||
           flag_is_among(chosen->flags, flags[index].name);
}

static void print_overview(const subcommand *choices)
{
    printf("Usage: askq eval COMMAND [FLAGS]\n\nMeasures accuracy, on a benchmark or on your own "
           "questions.\n\n");
    for (; choices->name; choices++)
        printf("  %-9s %s\n", choices->name, choices->summary);
    printf("\n`askq eval COMMAND --help` shows a command's flags.\n");
}

static void print_help(const subcommand *chosen)
{
    printf("Usage: askq eval %s %s\n\n%s.\n\n", chosen->name, chosen->arguments, chosen->summary);
    for (size_t index = 0; index < COUNT_OF(flags); index++) {
        const flag *row = &flags[index];
        if (accepts(chosen, index)) {
            int used = row->letter ? printf("  -%c, ", row->letter) : printf("      ");
            used += printf("--%s %s", row->name, row->value ? row->value : "");
            printf("%*s%s\n", HELP_COLUMN - used, "", row->help);
        }
    }
    if (flag_is_among(chosen->flags, "config")) {
        printf("\nConfigurations:\n");
        for (const configuration *row = configurations_table(); row->name; row++)
            printf("  %-12s %s\n", row->name, row->summary);
    }
}

/* The evaluator's flags, then the settings that any client takes as flags. The caller frees it. */
static struct option *long_options(void)
{
    static const char *const settings[] = {"home", "broker", "credentials", "tenant"};
    size_t count = COUNT_OF(flags) + COUNT_OF(settings);
    struct option *options = memory_new(count + 1, sizeof *options);
    for (size_t index = 0; index < count; index++) {
        const flag *own = index < COUNT_OF(flags) ? &flags[index] : NULL;
        options[index] = (struct option){
            .name = own ? own->name : settings[index - COUNT_OF(flags)],
            .has_arg = own && own->type == FLAG_SWITCH ? no_argument : required_argument,
            .val = own && own->letter ? own->letter : FIRST_LONG_CODE + (int)index};
    }
    return options;
}

static bool read_flags(json_t *values, int argc, char **argv, failure *why)
{
    AUTO_FREE struct option *options = long_options();
    for (int code; (code = getopt_long(argc, argv, ":d:o:h", options, NULL)) != -1;) {
        size_t index = 0;
        while (options[index].name && options[index].val != code)
            index++;
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE && optopt != 'h')
            return fail(why, KIND_USAGE, "there is no flag -%c", optopt);
        if (!options[index].name) {
            return fail(why, KIND_USAGE, code == ':' ? "%s needs a value" : "there is no flag %s",
                        argv[optind - 1]);
        }
        bool stored = index < COUNT_OF(flags) ? flag_store(&flags[index], optarg, values, why)
                                              : setting_override(options[index].name, optarg, why);
        if (!stored)
            return false;
    }
    return true;
}

static bool read_minimum(json_t *values, failure *why)
{
    const char *text = field_text(values, "min_accuracy");
    if (!text)
        return true;
    char *end = NULL;
    double share = strtod(text, &end);
    bool is_percent = text_equal(end, "%");
    share /= is_percent ? 100 : 1;
    if (end == text || (*end && !is_percent) || !(share >= 0 && share <= 1)) {
        return fail(why, KIND_USAGE, "--min-accuracy takes a share such as 0.8 or 80%%, not \"%s\"",
                    text);
    }
    field_set_number(values, "min_accuracy", share);
    return true;
}

static bool check_usage(json_t *values, size_t file_count, const subcommand *chosen, failure *why)
{
    const char *name = chosen->name;
    for (size_t index = 0; index < COUNT_OF(flags); index++) {
        AUTO_FREE char *key = flag_key(flags[index].name);
        if (field(values, key) && !accepts(chosen, index)) {
            return fail(why, KIND_USAGE, "`askq eval %s` has no flag --%s", name,
                        flags[index].name);
        }
        if (field_number(values, key, 1) == 0 && !text_equal(key, "seed"))
            return fail(why, KIND_USAGE, "--%s must be above 0", flags[index].name);
    }
    if (file_count < chosen->files_min || file_count > chosen->files_max)
        return fail(why, KIND_USAGE, "`askq eval %s` takes %s", name, chosen->arguments);
    return read_minimum(values, why);
}

/* `files` ends in NULL. */
static void decode(arguments *self, json_t *values, char **files)
{
    json_auto_t *defaults = json_pack("{s:s, s:s}", "split", "all", "config", "defaults");
    json_object_update_missing(values, defaults);
    shape_decode(&arguments_shape, values, self, (shape_rules){.lenient = true}, NULL);
    for (; *files; files++)
        text_list_add(&self->files, *files);
}

bool arguments_read(arguments *self, int argc, char **argv, const subcommand *choices,
                    const subcommand **chosen, failure *why)
{
    json_auto_t *values = json_object();
    if (!read_flags(values, argc, argv, why))
        return false;
    const char *word = optind < argc ? argv[optind] : NULL;
    const subcommand *named = choices;
    while (named->name && !text_equal(named->name, word))
        named++;
    if (field_flag(values, "version")) {
        puts("askq-eval " ASKQ_VERSION);
    } else if (field_flag(values, "help") && named->handler) {
        print_help(named);
    } else if (field_flag(values, "help")) {
        print_overview(choices);
    } else if (!named->handler) {
        return fail(why, KIND_USAGE, "name a command: run, score, compare, vote, merge or audit");
    } else {
        *chosen = named;
        if (!check_usage(values, (size_t)(argc - optind - 1), named, why))
            return false;
        decode(self, values, argv + optind + 1);
        return settings_load(FOR_CLIENT, why) || fail(why, KIND_USAGE, "%s", why->message);
    }
    return true;
}

void arguments_release(arguments *self)
{
    shape_release(&arguments_shape, self);
    text_list_release(&self->files);
}

bool arguments_dataset(const arguments *self, eval_dataset *out, failure *why)
{
    const char *file = self->questions;
    bool names_benchmark = self->dataset || self->data || self->postgres;
    if (self->reviewed && (file || names_benchmark))
        return fail(why, KIND_USAGE, "--reviewed is in place of --questions or --dataset");
    if (self->reviewed) {
        *out = (eval_dataset){
            .name = text_copy(DATASET_REVIEWED), .db = text_copy(self->db), .seed = NO_SEED};
        return true;
    }
    if (file && !names_benchmark) {
        *out = (eval_dataset){
            .name = text_copy("questions"),
            .file = text_equal(file, "-") ? text_copy(file) : path_absolute(file),
            .db = text_copy(self->db),
            .seed = NO_SEED,
        };
        return true;
    }
    if (file || !self->dataset || !self->data || self->db)
        return fail(why, KIND_USAGE,
                    "give either --dataset and --data, or --questions and perhaps --db");
    const benchmark *layout = benchmark_find(self->dataset, self->postgres ? "postgres" : "sqlite");
    if (!layout)
        return fail(why, KIND_USAGE, "%s has no questions for PostgreSQL", self->dataset);
    *out = (eval_dataset){
        .name = text_copy(layout->name),
        .dialect = text_copy(layout->dialect),
        .data = path_absolute(self->data),
        .seed = NO_SEED,
    };
    return true;
}
