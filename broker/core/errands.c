/* Jobs that need nothing stored: the broker passes them to a worker, and the result back. */
#include "broker/budget/budget.h"
#include "broker/core/handlers.h"
#include "broker/core/sources.h"
#include "broker/core/tasks.h"
#include "broker/run/view.h"

static message *errand_body(const char *kind, const json_t *source, role which)
{
    message *body = message_new("task");
    field_set_text(body->head, "kind", kind);
    if (source)
        json_object_set_new(body->head, "source", source_for_worker(source, which));
    return body;
}

static void relay(broker *self, request *asker, const json_t *context, const message *result)
{
    (void)context;
    static const char *const relayed[] = {"tables", "prompt", "descriptions", "checks", NULL};
    if (job_failed(self, asker, result))
        return;
    json_t *fields = json_object();
    fields_copy(fields, result->head, relayed);
    reply(self, asker, fields);
}

void on_context(broker *self, request *asked)
{
    static const char *const passed[] = {"question", "evidence", "options", NULL};
    json_t *source = source_requested(self, asked);
    if (!source)
        return;
    json_auto_t *as_run = json_pack("{sO}", "db", field(source, "name"));
    fields_copy(as_run, asked->body->head, passed);
    failure why;
    json_auto_t *checked = run_request_check(as_run, &self->config, &why);
    if (!checked || !rate_take(self, asked, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    message *body = errand_body("context", source, ROLE_PLANNER);
    fields_copy(body->head, checked, passed);
    json_object_set_new(body->head, "siblings", source_siblings(self, source));
    job_start(self, ROLE_PLANNER, asked->tenant,
              (job){.body = body, .asker = asked, .finish = relay, .source = source});
}

static void on_described(broker *self, request *asker, const json_t *context, const message *result)
{
    int64_t drafted = (int64_t)json_object_size(field(result->head, "descriptions"));
    usage_add(self, asker->tenant, asker->owner, "descriptions",
              drafted - json_integer_value(context));
    relay(self, asker, NULL, result);
}

void on_describe(broker *self, request *asked)
{
    json_t *source = source_requested(self, asked);
    if (!source)
        return;
    failure why;
    if (!quota_allows(self, asked->tenant, asked->owner, "descriptions", 1, &why) ||
        !rate_take(self, asked, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    /* Reserved now and settled afterwards, so that requests at the same time cannot overspend. */
    int64_t left = quota_left(self, asked->tenant, asked->owner, "descriptions");
    int64_t tables = field_integer(source, "table_count", 0);
    int64_t reserved = tables < left ? tables : left;
    usage_add(self, asked->tenant, asked->owner, "descriptions", reserved);
    message *body = errand_body("describe", source, ROLE_PLANNER);
    field_set_integer(body->head, "limit", reserved);
    job_start(self, ROLE_PLANNER, asked->tenant,
              (job){.body = body,
                    .asker = asked,
                    .finish = on_described,
                    .context = json_integer(reserved),
                    .source = source});
}

void on_probe(broker *self, request *asked)
{
    role which = role_named(request_text(asked, "role"));
    if (which == ROLE_COUNT) {
        refuse(self, asked, KIND_INVALID_REQUEST, "\"role\" must be planner, executor or sandbox");
        return;
    }
    json_t *source = NULL;
    if (which == ROLE_EXECUTOR && request_field(asked, "name") &&
        !(source = source_requested(self, asked)))
        return;
    job_start(self, which, asked->tenant,
              (job){.body = errand_body("probe", source, which),
                    .asker = asked,
                    .finish = relay,
                    .source = source});
}

static void ignore(broker *self, request *asker, const json_t *context, const message *result)
{
    (void)self;
    (void)asker;
    (void)context;
    (void)result;
}

void errand_export_trace(broker *self, const active_run *active)
{
    if (!queue_can_serve(self->queue, &(task){.role = ROLE_PLANNER, .ability = ABILITY_TRACES}))
        return;
    message *body = errand_body("trace", active->source, ROLE_PLANNER);
    field_set_text(body->head, "run", active->run->id);
    field_set_text(body->head, "tenant", active->run->tenant);
    json_object_set_new(body->head, "record", run_view(active->run, &self->config));
    /* Under no tenant and no source, traces wait in a lane of their own and hold up no question. */
    job_start(self, ROLE_PLANNER, "",
              (job){.body = body, .finish = ignore, .ability = ABILITY_TRACES});
}

void errand_warm(broker *self, json_t *source)
{
    const json_t *tenant = record_find(self, "tenant:%s", field_text(source, "tenant"));
    if (field_flag(tenant, "benchmark") ||
        !queue_can_serve(self->queue, &(task){.role = ROLE_PLANNER, .ability = ABILITY_WARM}))
        return;
    job_start(self, ROLE_PLANNER, "",
              (job){.body = errand_body("warm", source, ROLE_PLANNER),
                    .finish = ignore,
                    .source = source,
                    .ability = ABILITY_WARM});
}
