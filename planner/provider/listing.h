/* What a server says of its models: which it offers, and how much each holds. */
#pragma once
#include "planner/provider/fault.h"

/* Asks the model's server, unless it has said of late, and updates the model's `told_window`.
 * It waits in the calling fiber. A server that does not say is no error. */
void listing_learn(model *target);

/* The same for the plan model, if the settings give one, before a prompt is sized for it. */
void listing_learn_for_plans(void);

/* Appends fault_describe's sentences and, if another model may serve, those on offer. */
void listing_describe_fault(buffer *out, const fault *problem, model *target);

/* The date on which the provider will retire the model, or NULL; borrowed until the next wait. */
const char *listing_shutdown_date(const model *target);

/* Appends a sentence with the few `names` that are nearest to `wanted`, which may be NULL. */
void listing_append_nearest(buffer *out, const json_t *names, const char *wanted);
