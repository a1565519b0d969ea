/* A question about several sources: a query for each, and Python that joins their rows. */
#pragma once
#include "planner/context/context.h"
#include "proto/step.h"

/* The schemas of the job's source and then of its others. Empty for a job with no others. */
typedef LIST_OF(schema *) schema_set;

/* False sets the job's `why`. The caller gives *out back either way. */
bool across_borrow(job *asker, schema_set *out);
void across_give_back(schema_set *self);
#define AUTO_SCHEMAS __attribute__((cleanup(across_give_back)))

/* What the model is told of them all, as the value `databases`, which is also the `cards`. Each has
 * an equal part of the budget, and `tables` are those of the first. The caller releases the result.
 */
prompt_context across_context(job *asker, const schema_set *all, const context_request *request);

/* As reply_read_plan. Every query of the plan then has its `db`, and `tables_used` has each table
 * after its source's name. */
bool across_read_plan(job *asker, const schema_set *all, const char *reply, step_result *planned);
