/* Reads what a model wrote, however it was wrapped. */
#pragma once
#include "common/failure.h"
#include "proto/dialect.h"
#include "proto/step.h"

/* The reply without the reasoning before it: "" if that never ends. Borrowed from `reply`. */
const char *reply_after_reasoning(const char *reply);

/* Sets `plan`, which has passed plan_check, and whichever of `rationale`, `tables_used` and
 * `confidence` the model gave, and any `doubts`; or else sets `probes`. Fails with invalid_plan,
 * unanswerable or needs_clarification. */
bool reply_read_plan(const char *reply, const dialect *language, step_result *result, failure *why);
/* Whether the reply has Python that ignores the query's rows, and so is left out of its plan. */
bool reply_has_stray_python(const char *reply);
/* Whether it has fenced Python that does not assign `result`, print, draw or end in a value. */
bool reply_has_mute_python(const char *reply);
bool reply_assigns_result(const char *code);
