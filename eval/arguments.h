/* The evaluator's command line. */
#pragma once
#include "client/console/usage.h"
#include "eval/data/dataset.h"

/* Each flag, or its default. A text that has neither is NULL. */
typedef struct {
    char *dataset;
    char *data;
    char *postgres;
    char *questions;
    bool reviewed;
    char *db;
    int64_t sample; /* 0 for all */
    int64_t seed;
    char *split;
    char *config;
    text_list options;
    int64_t parallel;
    char *id;
    char *predictions;
    char *keys;
    int64_t row_cap;
    double timeout; /* 0 for the broker's default */
    double min_accuracy;
    char *output;
    bool json;
    text_list files; /* the words after the subcommand */
} arguments;

/* Each prints its result and sets *exit_status, or else returns false. */
typedef bool subcommand_handler(const arguments *given, int *exit_status, failure *why);

typedef struct {
    const char *name;
    const char *arguments; /* as help shows them */
    const char *flags;     /* divided by spaces */
    const char *summary;
    size_t files_min;
    size_t files_max;
    subcommand_handler *handler;
} subcommand;

/* Reads the flags and the settings, and finds one of `choices`, which end in a NULL name. With
 * --help or --version it prints that, and leaves *chosen NULL. Start from {0}. */
bool arguments_read(arguments *self, int argc, char **argv, const subcommand *choices,
                    const subcommand **chosen, failure *why);
void arguments_release(arguments *self);

/* From --dataset and --data, or from --questions. Paths become absolute. A failure leaves *out as
 * it was. */
bool arguments_dataset(const arguments *self, eval_dataset *out, failure *why);
