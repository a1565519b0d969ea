#include "broker/queue/holds.h"
#include "common/json.h"
#include "common/text.h"
#include <setjmp.h>

#include <cmocka.h>

enum { TASKS_MAX = 32, NOW = 1000 };

static queue *lanes;
static task tasks[TASKS_MAX];
static size_t task_count;

static int set_up(void **state)
{
    (void)state;
    lanes = queue_new();
    task_count = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    for (task *each = tasks; each < tasks + task_count; each++) {
        if (each->lane || each->parked)
            queue_withdraw(lanes, each);
        text_list_release(&each->tried);
    }
    queue_destroy(&lanes);
    return 0;
}

static worker *join(const char *id, int64_t slots)
{
    worker *joined = queue_add_worker(lanes, ROLE_EXECUTOR);
    joined->said = (heartbeat){.id = text_copy(id), .slots = slots};
    return joined;
}

/* A task's kind is the letter by which a test knows it. */
static task *push(task made)
{
    task *pushed = &tasks[task_count++];
    *pushed = made;
    pushed->role = ROLE_EXECUTOR;
    pushed->tenant = made.tenant ? made.tenant : "";
    pushed->source_id = made.source_id ? made.source_id : "";
    queue_push(lanes, pushed);
    return pushed;
}

static void push_many(int count, task made)
{
    while (count-- > 0)
        push(made);
}

/* Starts all that can start, and requires these kinds in this order. */
static void assert_starts(const char *expected, bool many_sources)
{
    AUTO_BUFFER buffer started = {0};
    worker *holder;
    for (task *next; (next = queue_next(lanes, ROLE_EXECUTOR, many_sources, NOW, &holder));) {
        queue_grant(lanes, holder, next, next - tasks);
        buffer_append_text(&started, next->kind);
    }
    assert_string_equal(buffer_text(&started), expected);
}

static void finish(task *running)
{
    lease *held = running->lease;
    queue_release(lanes, &held);
}

static queue_figures measure(const char *tenant_name)
{
    return queue_measure(lanes, ROLE_EXECUTOR, tenant_name, NOW);
}

static void tenants_take_turns_and_so_do_their_sources(void **state)
{
    (void)state;
    join("w", 8);
    push_many(9, (task){.kind = "a", .tenant = "one", .source_id = "a"});
    push_many(2, (task){.kind = "b", .tenant = "one", .source_id = "b"});
    push_many(3, (task){.kind = "C", .tenant = "two", .source_id = "c"});
    assert_starts("aCbCaCba", false);
    assert_int_equal(measure("one").depth, 6);
    assert_int_equal(measure("two").running, 3);
}

static void begun_runs_go_first_in_their_order(void **state)
{
    (void)state;
    join("w", 3);
    push((task){.kind = "a"});
    push((task){.kind = "b", .urgent = true});
    queue_withdraw(lanes, push((task){.kind = "x", .urgent = true}));
    push((task){.kind = "c", .urgent = true});
    assert_starts("bca", false);
}

static void a_source_keeps_to_its_cap(void **state)
{
    (void)state;
    static const source_options capped = {.max_concurrent = 2};
    join("w", 8);
    push_many(5, (task){.kind = "a", .options = &capped});
    assert_starts("aa", false);
    assert_int_equal(measure(NULL).source_cap, 3);
    finish(&tasks[0]);
    assert_starts("a", false);
}

static void two_stalled_sources_leave_a_slot_for_a_third(void **state)
{
    (void)state;
    join("w", 8);
    push_many(9, (task){.kind = "a", .source_id = "a"});
    assert_starts("aaaaaa", true);
    push_many(9, (task){.kind = "b", .source_id = "b"});
    assert_starts("b", true);
    push((task){.kind = "c", .source_id = "c"});
    assert_starts("c", true);
}

static void a_task_needs_its_ability_and_its_site(void **state)
{
    (void)state;
    static const source_options remote = {.site = "north"};
    join("plain", 8);
    const task *able = push((task){.kind = "a", .source_id = "a", .ability = "newer"});
    const task *placed = push((task){.kind = "b", .source_id = "b", .options = &remote});
    assert_starts("", false);
    assert_int_equal(measure(NULL).no_worker, 2);

    worker *newer = join("newer", 1);
    text_list_add(&newer->said.abilities, "newer");
    worker *northern = join("northern", 1);
    northern->said.site = text_copy("north");
    assert_starts("ab", false);
    assert_ptr_equal(able->lease->holder, newer);
    assert_ptr_equal(placed->lease->holder, northern);
}

static void draining_and_gone_workers_get_nothing(void **state)
{
    (void)state;
    join("draining", 8)->said.draining = true;
    join("gone", 8)->gone_since = 1;
    assert_false(queue_can_serve(lanes, push((task){.kind = "a"})));
    assert_starts("", false);
}

static void an_executor_that_missed_the_source_comes_last(void **state)
{
    (void)state;
    field_set_integer(join("blind", 8)->unreachable, "a", NOW + 1);
    const worker *seeing = join("seeing", 1);
    task *retried = push((task){.kind = "a", .source_id = "a"});
    assert_starts("a", false);
    assert_ptr_equal(retried->lease->holder, seeing);
    text_list_add(&retried->tried, "blind");
    text_list_add(&retried->tried, "seeing");
    assert_false(queue_can_serve(lanes, retried));
}

static void a_suspect_gets_a_worker_to_itself(void **state)
{
    (void)state;
    join("w", 4);
    task *earlier = push((task){.kind = "a"});
    assert_starts("a", false);
    task *suspect = push((task){.kind = "S", .losses = LOSSES_BEFORE_ISOLATION});
    push((task){.kind = "b"});
    assert_starts("", false);
    finish(earlier);
    assert_starts("S", false);
    finish(suspect);
    assert_starts("b", false);
}

static void a_parked_task_waits_and_returns_to_the_front(void **state)
{
    (void)state;
    queue_park(lanes, push((task){.kind = "a"}));
    push((task){.kind = "b"});
    assert_int_equal(measure(NULL).parked, 1);
    assert_int_equal(measure(NULL).depth, 2);
    queue_unpark_all(lanes);
    join("w", 2);
    assert_starts("ab", false);
}

static void a_free_slot_goes_to_the_tenant_and_then_the_user_with_the_fewest(void **state)
{
    (void)state;
    join("w", 4);
    push_many(9, (task){.kind = "a", .tenant = "one", .user = "ann"});
    assert_starts("aaaa", false);
    push_many(2, (task){.kind = "b", .tenant = "one", .user = "bob"});
    push_many(2, (task){.kind = "C", .tenant = "two", .user = "cat"});
    for (size_t i = 0; i < 3; i++)
        finish(&tasks[i]);
    assert_starts("CbC", false);
}

enum { LATER = 10000000 };

static void the_youngest_long_task_makes_way_for_one_who_holds_less(void **state)
{
    (void)state;
    static const source_options capped = {.max_concurrent = 3};
    join("w", 4);
    push_many(4, (task){.kind = "a", .user = "ann", .source_id = "s", .options = &capped});
    assert_starts("aaa", false);
    assert_null(queue_overstayer(lanes, ROLE_EXECUTOR, false, LATER));
    push_many(2, (task){.kind = "b", .user = "bob", .source_id = "s", .options = &capped});
    assert_null(queue_overstayer(lanes, ROLE_EXECUTOR, false, NOW));
    assert_ptr_equal(queue_overstayer(lanes, ROLE_EXECUTOR, false, LATER), tasks[2].lease);
    finish(&tasks[2]);
    assert_starts("b", false);
    assert_null(queue_overstayer(lanes, ROLE_EXECUTOR, false, LATER));
}

static void an_errand_has_way_made_only_by_another_tenant(void **state)
{
    (void)state;
    join("w", 2);
    push_many(2, (task){.kind = "a", .tenant = "one", .user = "ann"});
    assert_starts("aa", false);
    push((task){.kind = "e", .tenant = "one"});
    assert_null(queue_overstayer(lanes, ROLE_EXECUTOR, false, LATER));
    push((task){.kind = "E", .tenant = "two"});
    assert_ptr_equal(queue_overstayer(lanes, ROLE_EXECUTOR, false, LATER), tasks[1].lease);
}

static void stalled_errands_make_way(void **state)
{
    (void)state;
    join("w", 2);
    push_many(2, (task){.kind = "e", .tenant = "one"});
    assert_starts("ee", false);
    push((task){.kind = "C", .tenant = "two", .user = "cat"});
    assert_ptr_equal(queue_overstayer(lanes, ROLE_EXECUTOR, false, LATER), tasks[1].lease);
}

static void a_held_source_starts_only_its_errands(void **state)
{
    (void)state;
    join("w", 4);
    hold *holding = queue_open_hold(lanes, "s");
    holding->away_since = 1;
    push_many(4, (task){.kind = "a", .source_id = "s", .waits_for_source = true});
    push((task){.kind = "e", .source_id = "s"});
    assert_starts("e", false);
    assert_int_equal(measure(NULL).source_away, 4);
    assert_int_equal(measure(NULL).runnable, 0);
    holding->away_since = 0;
    holding->ceiling = 3;
    assert_starts("aa", false);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tenants_take_turns_and_so_do_their_sources),
        TEST(begun_runs_go_first_in_their_order),
        TEST(a_source_keeps_to_its_cap),
        TEST(two_stalled_sources_leave_a_slot_for_a_third),
        TEST(a_task_needs_its_ability_and_its_site),
        TEST(draining_and_gone_workers_get_nothing),
        TEST(an_executor_that_missed_the_source_comes_last),
        TEST(a_suspect_gets_a_worker_to_itself),
        TEST(a_free_slot_goes_to_the_tenant_and_then_the_user_with_the_fewest),
        TEST(the_youngest_long_task_makes_way_for_one_who_holds_less),
        TEST(an_errand_has_way_made_only_by_another_tenant),
        TEST(stalled_errands_make_way),
        TEST(a_held_source_starts_only_its_errands),
        TEST(a_parked_task_waits_and_returns_to_the_front),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
