#include "tests/sim/world.h"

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

void leftovers_check(void)
{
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
