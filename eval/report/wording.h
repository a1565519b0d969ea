/* A report's facts in words, the same for the terminal and the page. The caller frees each. */
#pragma once
#include "eval/data/skipped.h"

/* Such as "spider, defaults, codestral-latest". */
char *wording_title(const json_t *report);
/* Such as "61.0% (51.2 to 70.0)", for a report or one of its groups. */
char *wording_accuracy(const json_t *group);
/* An object from a label to a figure in words, for each figure that the report has. */
json_t *wording_figures(const json_t *report);
/* An object from a reason in words to how many questions were skipped for it. */
json_t *wording_skipped(const skip_list *skipped);

typedef struct {
    const char *field;
    const char *title;
} breakdown;

/* A report's lists of groups. It ends in a row with a NULL field. */
const breakdown *wording_breakdowns(void);
