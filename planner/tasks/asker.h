/* Tells a model who is asking, so that "my pipeline" has an answer. */
#pragma once
#include "proto/source.h"

/* Such as `the user "ann", with region "EMEA"`. The caller frees it. NULL when a model need not
 * know: the asker is NULL, or has no attributes and the questions do not speak in the first person.
 * Such a prompt is then the same for everyone, and its cached reply serves them all. */
char *asker_describe(const task_asker *asker, const char *questions);
