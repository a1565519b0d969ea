/* What operators watch. */
#include "broker/core/state.h"
#include "broker/queue/outages.h"
#include <inttypes.h>
#include <stddef.h>

static void add_reason(json_t *reasons, const char *reason, int64_t count, const char *explanation)
{
    if (count > 0)
        json_array_append_new(reasons, json_pack("{sssIss}", "reason", reason, "count",
                                                 (json_int_t)count, "message", explanation));
}

/* Couriers count only where something may be delivered. */
static role roles_in_use(const broker *self)
{
    const broker_config *config = &self->env.config;
    return config->webhook_hosts || config->mail_domains ? ROLE_COUNT : ROLE_COURIER;
}

static queue_figures measure(const broker *self, role which, const char *tenant_name)
{
    queue_figures figures =
        queue_measure(dispatcher_queue(self->workers), which, tenant_name, self->env.now);
    /* With no courier, deliveries wait outside the queue. */
    if (which == ROLE_COURIER && !deliveries_have_courier(self->deliveries))
        figures.depth = figures.runnable = figures.no_worker =
            deliveries_pending(self->deliveries, tenant_name);
    return figures;
}

static json_t *queue_status(const broker *self, role which, const char *tenant_name)
{
    queue_figures figures = measure(self, which, tenant_name);
    int64_t others = figures.depth - figures.no_worker - figures.source_cap - figures.parked -
                     figures.source_away - figures.source_paused;
    json_t *reasons = json_array();
    add_reason(
        reasons, "no_worker", figures.no_worker,
        short_format("no %s worker that could take them is connected", role_name(which)).text);
    add_reason(reasons, "source_cap", figures.source_cap,
               "their source is at its cap of concurrent queries");
    add_reason(reasons, "source_unavailable", figures.source_away,
               "their database is out of reach; askq db list shows which");
    add_reason(reasons, "source_paused", figures.source_paused,
               "their database is paused; askq db list shows which");
    add_reason(reasons, "provider_backoff", figures.provider_backoff,
               "the model's provider asked for a backoff, or its request rate is used up");
    add_reason(reasons, "memory", figures.parked,
               "results that wait for Python fill the broker's memory (ASKQ_HELD_MB)");
    if (store_is_full(self->store))
        add_reason(reasons, "store_full", others, store_shortage(self->store));
    else
        add_reason(reasons, "busy", others, "every slot that they could use is busy");
    return json_pack("{sIsIsfso}", "depth", (json_int_t)figures.depth, "running",
                     (json_int_t)figures.running, "oldest_s", (double)figures.oldest / SECOND,
                     "waiting", reasons);
}

static json_t *workers_status(broker *self)
{
    json_t *list = json_array();
    const worker *each;
    TAILQ_FOREACH (each, queue_workers(dispatcher_queue(self->workers)), entry) {
        if (each->gone_since)
            continue;
        json_t *view = json_object();
        field_set_text(view, "role", role_name(each->role));
        field_set_text(view, "host", each->said.host);
        field_set_integer(view, "pid", each->said.pid);
        if (each->said.site)
            field_set_text(view, "site", each->said.site);
        field_set_flag(view, "draining", each->said.draining);
        field_set_integer(view, "slots", each->said.slots);
        field_set_integer(view, "running", each->running);
        json_array_append_new(list, view);
    }
    return list;
}

void on_status(broker *self, call *asked)
{
    const identity *who = &asked->who;
    bool is_owner = who->owner && who->admin;
    json_t *status = is_owner ? json_copy(self->host) : json_object();
    json_t *queues = json_object();
    for (role which = 0; which < roles_in_use(self); which++)
        json_object_set_new(queues, role_name(which),
                            queue_status(self, which, who->spans_tenants ? NULL : who->tenant));
    json_object_set_new(status, "queues", queues);
    if (is_owner) {
        json_object_set_new(status, "workers", workers_status(self));
        json_object_set_new(status, "totals", metrics_totals(self->env.metrics));
        field_set_flag(status, "store_full", store_is_full(self->store));
        field_set_text(status, "shortage", store_shortage(self->store));
    }
    reply(asked, status);
}

void on_usage(broker *self, call *asked)
{
    int64_t connections = sources_count_of(self->sources, asked->who.tenant);
    reply(asked, quota_view(self->accounts, &asked->who, connections));
}

void on_health(broker *self, call *asked)
{
    json_t *workers = json_object();
    for (role which = 0; which < roles_in_use(self); which++)
        field_set_integer(workers, role_name(which), measure(self, which, NULL).workers);
    reply(asked, json_pack("{sosb}", "workers", workers, "store_full", store_is_full(self->store)));
}

static const struct {
    const char *name;
    const char *help;
    size_t offset;
    int64_t unit;
} gauges[] = {
    {"askq_queue_depth", "Waiting tasks", offsetof(queue_figures, depth), 1},
    {"askq_queue_runnable", "Waiting tasks that a new worker could take",
     offsetof(queue_figures, runnable), 1},
    {"askq_queue_oldest_seconds", "The longest wait", offsetof(queue_figures, oldest), SECOND},
    {"askq_workers", "Connected workers", offsetof(queue_figures, workers), 1},
    {"askq_worker_slots", "Slots of the connected workers", offsetof(queue_figures, slots), 1},
    {"askq_worker_slots_busy", "Slots in use", offsetof(queue_figures, running), 1},
};

void on_metrics(broker *self, call *asked)
{
    queue_figures figures[ROLE_COUNT];
    for (role which = 0; which < roles_in_use(self); which++) {
        figures[which] = measure(self, which, NULL);
        if (store_is_full(self->store))
            figures[which].runnable = 0;
    }
    buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        metrics_append_heading(&text, gauges[i].name, "gauge", gauges[i].help);
        for (role which = 0; which < roles_in_use(self); which++) {
            int64_t value;
            memcpy(&value, (const char *)&figures[which] + gauges[i].offset, sizeof value);
            buffer_printf(&text, "%s{role=\"%s\"} %.10g\n", gauges[i].name, role_name(which),
                          (double)value / (double)gauges[i].unit);
        }
    }
    metrics_append_heading(&text, "askq_store_full", "gauge",
                           "1 while Redis or its disk has no room for new runs");
    buffer_printf(&text, "askq_store_full %d\n", store_is_full(self->store));
    metrics_append_heading(&text, "askq_sources_unavailable", "gauge",
                           "Databases that are out of reach, and not paused");
    buffer_printf(&text, "askq_sources_unavailable %lld\n", (long long)outage_count(self->workers));
    metrics_append_heading(&text, "askq_deliveries", "gauge",
                           "Mails and webhooks that are pending, or kept as dead letters");
    buffer_printf(&text,
                  "askq_deliveries{state=\"pending\"} %" PRId64 "\n"
                  "askq_deliveries{state=\"dead\"} %" PRId64 "\n",
                  deliveries_pending(self->deliveries, NULL), deliveries_dead(self->deliveries));
    metrics_append(self->env.metrics, &text);

    AUTO_BYTES bytes *page = bytes_from_buffer(&text);
    message *answer = message_new("reply");
    message_add_part(answer, page);
    reply_with(asked, &answer);
}
