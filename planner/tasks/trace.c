/* The task `trace`: it ends at once, and the export goes on in the background. */
#include "common/json.h"
#include "planner/tasks/tasks.h"
#include "planner/trace/export.h"
#include "planner/trace/spans.h"

bool trace_task(job *self, json_t *result)
{
    (void)result;
    json_auto_t *spans = spans_of_run(self->input.record, self->input.tenant, self->privacy);
    trace_export_add(spans);
    return true;
}
