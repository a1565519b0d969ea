/* A run on standard output: for a person, as JSON or as CSV. */
#pragma once
#include "client/cli/invocation.h"

/* Shows the reply's run as the flags ask, and sets the exit status from it. */
bool show_run(invocation *call, const message *reply);

/* What was printed of a run while it waited for its caption. */
typedef struct {
    bool rows;
    json_t *warnings; /* the caller releases them */
} shown_early;

/* Whether no flag asks for a form that programs read. */
bool shows_for_person(const invocation *call);
/* Prints the rows and warnings in the reply to a `get`. If it has none, the run's end will tell. */
void show_rows_early(const message *reply, shown_early *shown);
/* As show_run, without repeating anything. */
bool show_rest_of_run(invocation *call, const message *reply, const shown_early *shown);
