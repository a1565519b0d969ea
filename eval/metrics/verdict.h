/* Judging one row, once both of its sides have been executed. */
#pragma once
#include <jansson.h>

/* Sets "correct"; "category", the kind of miss; "failed_checks", when it has checks; and
 * "recalled", whether the model was shown every table of the gold, when that is known. */
void verdict_give(json_t *row, const json_t *catalog);
