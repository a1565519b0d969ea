/* A caption written from the result alone, with no model. */
#pragma once
#include "proto/table.h"

/* One sentence in the question's language, which the caller frees. NULL when the result was cut,
 * or has no shape that a sentence can sum up. */
char *caption_by_rule(const table *rows, const char *question);
