/* The task `trace`: it ends at once, and the export goes on in the background. */
#include "common/json.h"
#include "planner/tasks/tasks.h"
#include "planner/trace/export.h"
#include "planner/trace/spans.h"

bool trace_task(job *self, json_t *result)
{
    (void)result;
    /* A source that has been removed has no setting left, and gets the strictest. */
    privacy level = self->source ? self->privacy : PRIVACY_SCHEMA;
    json_auto_t *spans =
        spans_of_run(field(self->fields, "record"), field_text(self->fields, "tenant"), level);
    trace_export_add(spans);
    return true;
}
