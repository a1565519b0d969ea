/* The pool of JSON values, the limit on a process's memory, and running out. */
#include "common/memory.h"
#include "common/json.h"
#include "common/json_pool.h"
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* Has ASan's malloc fail as the C library's does. */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

static void the_pool_keeps_blocks_apart_and_uses_them_again(void **state)
{
    (void)state;
    enum { COUNT = 100000, SIZES = 320 };
    AUTO_FREE unsigned char **blocks = memory_new(COUNT, sizeof *blocks);
    /* The second round is served from what the first gave back, as far as the pool kept it. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT; i++) {
            blocks[i] = json_pool_allocate(1 + i % SIZES);
            assert_int_equal((uintptr_t)blocks[i] % _Alignof(double), 0);
            memset(blocks[i], (unsigned char)i, 1 + i % SIZES);
        }
        for (size_t i = 0; i < COUNT; i++) {
            assert_true(blocks[i][0] == (unsigned char)i && blocks[i][i % SIZES] == blocks[i][0]);
            json_pool_release(blocks[i]);
        }
    }
    void *first = json_pool_allocate(40);
    json_pool_release(first);
    assert_ptr_equal(json_pool_allocate(33), first);
    json_pool_release(first);
}

static void jansson_works_on_the_pool(void **state)
{
    (void)state;
    json_set_alloc_funcs(json_pool_allocate, json_pool_release);
    json_t *document = json_object();
    for (int i = 0; i < 1000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        json_object_set_new(document, name, json_pack("[o, f]", json_sprintf("%*d", i, i), 0.5));
    }
    json_t *copy = json_deep_copy(document);
    assert_true(json_equal(document, copy));
    json_decref(document);
    assert_int_equal(json_string_length(json_array_get(field(copy, "999"), 0)), 999);
    json_decref(copy);
    json_set_alloc_funcs(malloc, free);
}

/* How a child that runs `work` ends, as waitpid gives it. */
static int status_after(bool (*work)(void))
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        _exit(work() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

/* The pages are never touched, so this costs no memory. */
static bool can_map(size_t gib)
{
    return mmap(NULL, gib << 30, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}

static bool grow_to_the_limit(void)
{
    bool could_before = can_map(3);
    memory_limit_growth((size_t)3 << 30);
    return could_before && can_map(2) && !can_map(3);
}

static void a_process_grows_only_to_its_limit(void **state)
{
    (void)state;
    assert_int_equal(status_after(grow_to_the_limit), 0);
}

static bool exhaust_a_program(void)
{
    json_allocator_install();
    json_malloc_t allocate;
    json_get_alloc_funcs(&allocate, NULL);
    return allocate(PTRDIFF_MAX);
}

static void *no_memory(size_t size)
{
    (void)size;
    return NULL;
}

static bool exhaust_a_host(void)
{
    json_t *object = json_object();
    json_set_alloc_funcs(no_memory, free);
    field_set_integer(object, "rows", 1);
    return true;
}

static void a_failed_allocation_aborts_and_never_becomes_null(void **state)
{
    (void)state;
    assert_int_equal(WTERMSIG(status_after(exhaust_a_program)), SIGABRT);
    assert_int_equal(WTERMSIG(status_after(exhaust_a_host)), SIGABRT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pool_keeps_blocks_apart_and_uses_them_again),
        cmocka_unit_test(jansson_works_on_the_pool),
        cmocka_unit_test(a_process_grows_only_to_its_limit),
        cmocka_unit_test(a_failed_allocation_aborts_and_never_becomes_null),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
