/* Decides whether a model's caption may be shown. */
#pragma once
#include "proto/table.h"

/* The reply's first two sentences, which the caller frees. NULL when it is no caption, or when the
 * answer does not bear it out. */
char *caption_from_reply(const char *reply, const table *answer, const char *question);
