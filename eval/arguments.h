/* The evaluator's command line. */
#pragma once
#include "client/cli/invocation.h"

typedef struct {
    json_t *flags; /* typed values, under the flags' names with underscores for dashes */
    json_t *files; /* the words after the subcommand */
} arguments;

/* Each prints its result and sets *exit_status, or else returns false. */
typedef bool subcommand_handler(const arguments *given, int *exit_status, failure *why);

typedef struct {
    command usage; /* with no handler */
    size_t files_min;
    size_t files_max;
    subcommand_handler *handler;
} subcommand;

/* Reads the flags and the settings, and finds one of `choices`, which end in a NULL name. With
 * --help or --version it prints that, and leaves *chosen NULL. */
bool arguments_read(arguments *self, int argc, char **argv, const subcommand *choices,
                    const subcommand **chosen, failure *why);
void arguments_release(arguments *self);

/* A new dataset, from --dataset and --data or from --questions. Paths become absolute. */
json_t *arguments_dataset(const arguments *self, failure *why);
