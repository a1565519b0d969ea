#include "proto/pack.h"
#include "tests/sim/world.h"
#include <stdlib.h>

enum { MEMBER_ID_AT = 14, RUN_ID_DIGITS = 20 };

static void check_listed_runs_exist(json_t *index)
{
    const char *member;
    json_t *unused;
    json_object_foreach (index, member, unused) {
        AUTO_FREE char *key = text_format("run/%.*s", RUN_ID_DIGITS, member + MEMBER_ID_AT);
        require(field(field(store_contents(), key), "record"), "%s is listed, but not stored", key);
    }
}

/* A member of the cache's index is "TIME SOURCE KEY SIZE". */
static void check_cache_count(void)
{
    const json_t *record = field(field(store_contents(), "records"), "cache");
    failure why;
    json_auto_t *total =
        unpack_document(json_string_value(record), json_string_length(record), &why);
    int64_t unexplained = field_integer(total, "bytes", 0);
    const char *member;
    json_t *unused;
    json_object_foreach (field(store_contents(), "cache"), member, unused)
        unexplained -= strtoll(strrchr(member, ' '), NULL, 10);
    require(total && unexplained == 0, "the cache's count is %lld bytes off",
            (long long)unexplained);
}

void leftovers_check(void)
{
    check_cache_count();
    require(json_object_size(field(store_contents(), "active")) == 0,
            "a run is still listed as unfinished");
    int sources = 0;
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++)
        sources += SOURCE_COUNT - sim.tenants[tenant].removal_done;
    const char *key;
    json_t *stored;
    json_object_foreach (store_contents(), key, stored) {
        if (text_starts_with(key, "runs/") || text_equal(key, "dead"))
            check_listed_runs_exist(stored);
        sources -= text_starts_with(key, "documents/");
    }
    require(sources == 0, "a removed source left its documents behind");
}
