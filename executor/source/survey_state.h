/* What the files of a survey share. */
#pragma once
#include "executor/profile/joins.h"
#include "executor/source/survey.h"

typedef struct {
    const survey_driver *engine;
    void *session;
    const source_options *options;
    source_call *call;
    source_catalog *catalog;
    int64_t most_rows; /* of a sample */

    int64_t looks_end_ms; /* when the closer looks must stop */
    bool skipped_looks;
} survey;

/* Asks what the samples left open: joins, names, exact ranges and counts, and rare values. */
void survey_look_closer(survey *self, join_finder *joins);
