/* When a planner is asked again, and what its new plan need not compute. */
#pragma once
#include "broker/runs/logic/run.h"

/* With every candidate at its end: a new brief, or NULL when no repair would help. */
repair_brief *repair_needed(const run *self, const candidate *chosen);
/* For a ready block of a repair: an earlier candidate's that did the same and succeeded, or NULL.
 */
const step *repair_find_twin(const run *self, const step *block);
