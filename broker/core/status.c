/* What operators watch. */
#include "broker/core/handlers.h"
#include "broker/core/metrics.h"
#include "broker/core/tasks.h"
#include <stddef.h>

static void add_reason(json_t *reasons, const char *reason, int64_t count, const char *explanation)
{
    if (count > 0)
        json_array_append_new(reasons, json_pack("{sssIss}", "reason", reason, "count",
                                                 (json_int_t)count, "message", explanation));
}

static int64_t count_parked(const broker *self, role which, const char *tenant)
{
    int64_t count = 0;
    const assignment *each;
    TAILQ_FOREACH (each, &self->parked, entry)
        count += each->task.role == which && (!tenant || text_equal(each->task.tenant, tenant));
    return count;
}

static json_t *queue_status(const broker *self, role which, const char *tenant)
{
    queue_figures figures = queue_measure(self->queue, which, tenant, self->now);
    int64_t others = figures.depth - figures.no_worker - figures.source_cap;
    json_t *reasons = json_array();
    add_reason(
        reasons, "no_worker", figures.no_worker,
        short_format("no %s worker that could take them is connected", role_name(which)).text);
    add_reason(reasons, "source_cap", figures.source_cap,
               "their source is at its cap of concurrent queries");
    add_reason(reasons, "provider_backoff", figures.provider_backoff,
               "the model's provider asked for a backoff, or its request rate is used up");
    int64_t parked = count_parked(self, which, tenant);
    figures.depth += parked;
    add_reason(reasons, "memory", parked,
               "results that wait for Python fill the broker's memory (ASKQ_HELD_MB)");
    if (self->store_full)
        add_reason(reasons, "store_full", others, "Redis is full");
    else
        add_reason(reasons, "busy", others, "every slot that they could use is busy");
    return json_pack("{sIsIsfso}", "depth", (json_int_t)figures.depth, "running",
                     (json_int_t)figures.running, "oldest_s", (double)figures.oldest / SECOND,
                     "waiting", reasons);
}

static json_t *workers_status(broker *self)
{
    static const char *const shown[] = {"role", "host", "pid", "site", "draining", NULL};
    json_t *list = json_array();
    const worker *each;
    TAILQ_FOREACH (each, queue_workers(self->queue), entry) {
        if (each->gone_since)
            continue;
        json_t *view = json_object();
        fields_copy(view, each->heartbeat, shown);
        field_set_integer(view, "slots", each->slots);
        field_set_integer(view, "running", each->running);
        json_array_append_new(list, view);
    }
    return list;
}

void on_status(broker *self, request *asked)
{
    bool whole_system = asked->owner && !request_field(asked, "tenant");
    json_t *status = asked->owner ? json_copy(self->host) : json_object();
    json_t *queues = json_object();
    for (role which = 0; which < ROLE_COUNT; which++)
        json_object_set_new(queues, role_name(which),
                            queue_status(self, which, whole_system ? NULL : asked->tenant));
    json_object_set_new(status, "queues", queues);
    if (asked->owner) {
        json_object_set_new(status, "workers", workers_status(self));
        json_object_set_new(status, "totals", metrics_totals(self->metrics));
        field_set_flag(status, "store_full", self->store_full);
    }
    reply(self, asked, status);
}

void on_health(broker *self, request *asked)
{
    json_t *workers = json_object();
    for (role which = 0; which < ROLE_COUNT; which++)
        field_set_integer(workers, role_name(which),
                          queue_measure(self->queue, which, NULL, self->now).workers);
    reply(self, asked, json_pack("{sosb}", "workers", workers, "store_full", self->store_full));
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

void on_metrics(broker *self, request *asked)
{
    queue_figures figures[ROLE_COUNT];
    for (role which = 0; which < ROLE_COUNT; which++) {
        figures[which] = queue_measure(self->queue, which, NULL, self->now);
        figures[which].depth += count_parked(self, which, NULL);
        if (self->store_full)
            figures[which].runnable = 0;
    }
    buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        metrics_append_heading(&text, gauges[i].name, "gauge", gauges[i].help);
        for (role which = 0; which < ROLE_COUNT; which++) {
            int64_t value;
            memcpy(&value, (const char *)&figures[which] + gauges[i].offset, sizeof value);
            buffer_printf(&text, "%s{role=\"%s\"} %.10g\n", gauges[i].name, role_name(which),
                          (double)value / (double)gauges[i].unit);
        }
    }
    metrics_append_heading(&text, "askq_store_full", "gauge",
                           "1 while Redis has no room for new runs");
    buffer_printf(&text, "askq_store_full %d\n", self->store_full);
    metrics_append(self->metrics, &text);

    AUTO_BYTES bytes *page = bytes_from_buffer(&text);
    message *answer = message_new("reply");
    message_add_part(answer, page);
    reply_with(self, asked, &answer);
}
