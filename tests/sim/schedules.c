/* Schedules that are due every minute, and a courier that fails and crashes. */
#include "proto/pack.h"
#include "tests/sim/world.h"

enum { SCHEDULE_COUNT = 3, MINUTES_MAX = 32 };

static struct {
    int64_t minutes[MINUTES_MAX]; /* that must each have a run of every schedule */
    size_t minute_count;
    json_t *arrived; /* by run, the id under which it was delivered */
    int64_t mark, next_heartbeat;
    int life;
} told;

void schedules_set_up(void)
{
    told.arrived = json_object();
    owner_call("saved.add", json_pack("{ss ss ss ss}", "tenant", "team0", "name", "report", "db",
                                      "db01", "sql", "easy"));
    for (int i = 0; i < SCHEDULE_COUNT; i++)
        owner_call("schedule.add",
                   json_pack("{ss ss ss s[s] so}", "tenant", "team0", "saved", "report", "cron",
                             "* * * * *", "webhooks", "https://" WEBHOOK_HOST, "idempotency_key",
                             json_sprintf("%d", i)));
}

void schedules_expect(int64_t minute)
{
    require(told.minute_count < MINUTES_MAX, "too many minutes");
    told.minutes[told.minute_count++] = minute;
}

static json_t *stored_run(const char *key)
{
    const json_t *record = field(field(store_contents(), key), "record");
    failure why;
    return record ? unpack_document(json_string_value(record), json_string_length(record), &why)
                  : NULL;
}

static void take_delivery(const json_t *task)
{
    const char *run = field_text(task, "run");
    AUTO_FREE char *key = text_format("run/%s", run);
    json_auto_t *stored = stored_run(key);
    require(field(stored, "finished_us"), "run %s was delivered before its end was stored", run);
    const json_t *earlier = field(told.arrived, run);
    require(!earlier || json_equal(earlier, field(task, "delivery")),
            "run %s was delivered under two ids", run);
    field_set(told.arrived, run, field(task, "delivery"));
}

void courier_receive(const message *received)
{
    if (message_is(received, "pulse"))
        told.mark = field_integer(received->head, "mark", 0);
    if (!message_is(received, "task"))
        return;
    AUTO_MESSAGE message *done =
        message_with("done", json_pack("{sO}", "lease", field(received->head, "lease")));
    if (fault(3))
        json_object_set_new(done->head, "error", notice_new("delivery_failed", "it is away"));
    else
        take_delivery(received->head);
    if (fault(6))
        told.life++;
    else
        network_to_broker(COURIER_PEER, done);
}

void courier_step(void)
{
    if (!told.arrived || sim.now < told.next_heartbeat)
        return;
    AUTO_MESSAGE message *heartbeat =
        message_with("heartbeat", json_pack("{so ss si sI s[]}", "worker",
                                            json_sprintf("courier%d", told.life), "role", "courier",
                                            "slots", 4, "mark", (json_int_t)told.mark, "tasks"));
    network_to_broker(COURIER_PEER, heartbeat);
    told.next_heartbeat = sim.now + 500 * MS;
}

/* New: the stored runs of schedules, by their idempotency keys, which are "schedule ID TIME". */
static json_t *scheduled_runs(void)
{
    json_t *found = json_object();
    const char *key;
    json_t *unused;
    json_object_foreach (store_contents(), key, unused) {
        json_auto_t *run = text_starts_with(key, "run/") ? stored_run(key) : NULL;
        if (field(field(run, "request"), "saved_schedule"))
            field_set(found, field_text(field(run, "request"), "idempotency_key"), run);
    }
    return found;
}

bool schedules_have_run(bool and_delivered)
{
    json_auto_t *runs = scheduled_runs();
    size_t expected = told.minute_count * SCHEDULE_COUNT;
    require(json_object_size(runs) <= expected, "a schedule made a run too many");
    return json_object_size(runs) == expected &&
           (!and_delivered || json_object_size(told.arrived) == expected);
}

static void check_schedule(const json_t *runs, const char *id)
{
    int64_t last_end = 0;
    for (size_t i = 0; i < told.minute_count; i++) {
        AUTO_FREE char *key = text_format("schedule %s %lld", id, (long long)told.minutes[i]);
        const json_t *run = field(runs, key);
        require(run, "%s has no run", key);
        int64_t created = field_integer(run, "created_us", 0);
        require(created >= told.minutes[i], "%s ran early", key);
        require(created >= last_end, "%s piled up behind the run before it", key);
        last_end = field_integer(run, "finished_us", 0);
    }
}

void schedules_check(void)
{
    json_auto_t *runs = scheduled_runs();
    const json_t *listed =
        field(owner_call("schedule.list", json_pack("{ss}", "tenant", "team0")), "schedules");
    require(json_array_size(listed) == SCHEDULE_COUNT, "a schedule was lost or doubled");
    for (size_t i = 0; i < SCHEDULE_COUNT; i++)
        check_schedule(runs, field_text(json_array_get(listed, i), "id"));
    json_decref(told.arrived);
    memset(&told, 0, sizeof told);
}
