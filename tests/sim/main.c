/* Usage: sim FIRST_SEED [COUNT] */
#include "tests/sim/world.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SOURCE_PATIENCE = 3 * SECOND };
enum { STEP = 50 * MS, FAULTY_STEPS = 700, PATIENCE_STEPS = 3000 };
/* Long enough for the last stale message to arrive, and for a sweep. */
enum { QUIET_STEPS = 240 };
enum { FAULTY_RUNS = TENANT_COUNT * (QUESTION_QUOTA + 5), CALM_RUNS = TENANT_COUNT * 10 };

enum { MINUTE = 60 * SECOND, DUE_PATIENCE_STEPS = 900, LOOK_STEPS = 30 };

world sim;
static broker *current;
static store_batch *under_way[CHANNEL_COUNT];

int random_below(int bound)
{
    return rand_r(&sim.random_state) % bound;
}

bool fault(int times)
{
    return sim.faults && random_below(times) == 0;
}

void require(bool holds, const char *format, ...)
{
    if (holds)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nReplay it with: sim %u\n", sim.seed);
    _exit(1);
}

static void ignore_log(void *context, log_level level, const char *run, const char *text)
{
    (void)context;
    (void)run;
    require(level != LEVEL_ERROR, "the broker logged: %s", text);
}

static void ignore_audit(void *context, const audit_entry *entry)
{
    (void)context;
    (void)entry;
}

/* A batch that was under way may or may not have reached the store. */
static void restart_broker(void)
{
    for (channel which = 0; which < CHANNEL_COUNT; which++) {
        if (under_way[which] && random_below(2))
            store_apply(which, under_way[which]);
        under_way[which] = NULL;
    }
    broker_destroy(&current);
    broker_config config = config_from_settings();
    config.owner_key = "owner";
    config.webhook_hosts = WEBHOOK_HOST;
    config.lease = 3 * SECOND;
    config.source_patience = SOURCE_PATIENCE;
    config.held_bytes = 6 << 20;
    config.has_result_store = sim.seed % 4 != 0;
    config.cache_bytes = 8 << 10;
    AUTO_FREE char *secret = text_format("%u %lld", sim.seed, (long long)sim.now);
    json_auto_t *host = json_object();
    current = broker_new(
        &config, (broker_outlet){network_to_peer, ignore_log, ignore_audit, .context = NULL},
        secret, host, sim.now);
}

void world_step(void)
{
    sim.now += STEP;
    if (!current || fault(120))
        restart_broker();
    owner_step();
    client_step();
    workers_step();
    courier_step();
    network_deliver(broker_is_ready(current) ? current : NULL);
    broker_tick(current, sim.now);
    for (channel which = 0; which < CHANNEL_COUNT; which++) {
        if (under_way[which] && !fault(3)) {
            store_apply(which, under_way[which]);
            under_way[which] = NULL;
            broker_batch_done(current, which, sim.now);
        }
        if (!under_way[which])
            under_way[which] = broker_next_batch(current, which);
    }
    broker_dispatch(current, sim.now);
}

static void take_steps(int count)
{
    while (count-- > 0)
        world_step();
}

static void wait_for_client(void)
{
    for (int count = 0; !client_is_done(); count++) {
        require(count < PATIENCE_STEPS, "with no fault left, a run never finished");
        world_step();
    }
}

static void meet_faults(void)
{
    sim.faults = true;
    client_begin_wave(FAULTY_RUNS);
    take_steps(FAULTY_STEPS);
    sim.faults = false;
    sim.now += STEP;
    restart_broker();
    client_begin_audit();
    take_steps(QUIET_STEPS);
    owner_set_paused(false);
    wait_for_client();
    take_steps(QUIET_STEPS);
    client_end_wave();
}

/* Neither a pause that outlasts the patience, nor an outage within it, may fail a run. */
static void begin_calm_wave_on_held_sources(void)
{
    owner_set_paused(true);
    restart_broker();
    client_begin_wave(CALM_RUNS);
    take_steps(2 * SOURCE_PATIENCE / STEP);
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++)
        sim.tenants[tenant].away_until[0] = sim.now + SOURCE_PATIENCE * 2 / 3;
    owner_set_paused(false);
}

static void succeed_afterwards(void)
{
    owner_lift_quotas();
    begin_calm_wave_on_held_sources();
    wait_for_client();
    client_begin_audit();
    wait_for_client();
    take_steps(QUIET_STEPS);
    client_end_wave();
    leftovers_check();
}

/* The broker is away until `offset` from so many minutes on. Gives that minute. */
static int64_t skip_minutes(int64_t count, int64_t offset)
{
    int64_t minute = sim.now - sim.now % MINUTE + count * MINUTE;
    sim.now = minute + offset > sim.now ? minute + offset : sim.now;
    restart_broker();
    return minute;
}

static void wait_for_schedules(bool and_deliveries)
{
    for (int count = 0; !schedules_have_run(and_deliveries); count++) {
        require(count < DUE_PATIENCE_STEPS / LOOK_STEPS, "a due time was never %s",
                and_deliveries ? "delivered" : "run");
        take_steps(LOOK_STEPS);
    }
}

static void meet_faults_at(int64_t minute)
{
    schedules_expect(minute);
    sim.faults = true;
    for (int count = 0; count < 4; count++) {
        take_steps(random_below(30));
        restart_broker();
    }
    take_steps(60);
    sim.faults = false;
    wait_for_schedules(true);
}

static void keep_schedules(void)
{
    skip_minutes(1, 0);
    schedules_set_up();
    meet_faults_at(skip_minutes(1, -SECOND));
    meet_faults_at(skip_minutes(1, -SECOND));
    meet_faults_at(skip_minutes(90, 0));

    sim.workers_stall = true;
    schedules_expect(skip_minutes(1, 0));
    wait_for_schedules(false);
    skip_minutes(1, 0);
    take_steps(LOOK_STEPS);
    int64_t latest = skip_minutes(1, 0);
    take_steps(LOOK_STEPS);
    sim.workers_stall = false;
    meet_faults_at(latest);
    schedules_check();
}

static void simulate(unsigned seed)
{
    sim = (world){.seed = seed, .random_state = seed, .now = 1700000000 * SECOND};
    owner_set_up();
    meet_faults();
    succeed_afterwards();
    keep_schedules();

    owner_clear();
    memset((void *)under_way, 0, sizeof under_way);
    broker_destroy(&current);
    workers_clear();
    network_clear();
    store_clear();
}

int main(int argc, char **argv)
{
    unsigned first = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 1;
    unsigned count = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 1;
    for (unsigned seed = first; seed < first + count; seed++)
        simulate(seed);
    printf("%u seeds held\n", count);
    return 0;
}
