/* A report as one HTML page, with no script and nothing to fetch. */
#pragma once
#include "common/buffer.h"
#include "eval/data/skipped.h"

/* Fails only when the installation lacks the style sheet. */
bool page_append(buffer *out, const json_t *report, const row_list *rows, const skip_list *skipped,
                 failure *why);
