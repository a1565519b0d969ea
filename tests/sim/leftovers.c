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

static json_t *unpack_value(const json_t *value)
{
    failure why;
    return unpack_document(json_string_value(value), json_string_length(value), &why);
}

/* Moves each folder that the run names out of `unnamed`. */
static void strike_folders(const json_t *record, json_t *unnamed, json_t *named)
{
    size_t index;
    json_t *step;
    json_array_foreach (field(record, "steps"), index, step) {
        const json_t *output = json_array_get(field(field(step, "result"), "outputs"), 0);
        const char *name = field_text(output, "folder");
        if (!name || field(named, name))
            continue;
        require((int64_t)json_object_size(field(unnamed, name)) ==
                    field_integer(output, "pieces", 0),
                "the result in %s is named, but not stored whole", name);
        json_object_del(unnamed, name);
        field_set_flag(named, name, true);
    }
}

static void check_results(void)
{
    json_auto_t *unnamed = json_copy(store_folders());
    json_auto_t *named = json_object();
    int64_t uncounted = 0;
    const char *key;
    json_t *stored;
    json_object_foreach (store_contents(), key, stored)
        if (text_starts_with(key, "result/"))
            json_object_set(unnamed, key + strlen("result/"), stored);
    json_object_foreach (store_contents(), key, stored) {
        json_auto_t *record =
            text_starts_with(key, "run/") ? unpack_value(field(stored, "record")) : NULL;
        strike_folders(record, unnamed, named);
        uncounted += field_integer(record, "kept_bytes", 0);
    }
    json_object_foreach (field(store_contents(), "records"), key, stored) {
        json_auto_t *holding = text_starts_with(key, "holding:") ? unpack_value(stored) : NULL;
        uncounted -= field_integer(holding, "bytes", 0);
    }
    require(json_object_size(unnamed) == 0, "%zu orphaned results were never swept",
            json_object_size(unnamed));
    require(uncounted == 0, "the tenants' stored bytes are %lld off", (long long)uncounted);
}

void leftovers_check(void)
{
    check_results();
    check_cache_count();
    require(json_object_size(field(store_contents(), "active")) == 0,
            "a run is still listed as unfinished");
    int sources = 0;
    for (int tenant = 0; tenant < TENANT_COUNT; tenant++)
        sources += SOURCE_COUNT - sim.tenants[tenant].removal_done;
    const char *key;
    json_t *stored;
    json_object_foreach (store_contents(), key, stored) {
        if (text_starts_with(key, "runs/") || text_starts_with(key, "failed/") ||
            text_starts_with(key, "partial/") || text_equal(key, "dead"))
            check_listed_runs_exist(stored);
        sources -= text_starts_with(key, "documents/");
    }
    json_object_foreach (field(store_contents(), "records"), key, stored)
        sources += text_starts_with(key, "narrowed:");
    require(sources == 0, "a removed source left its documents behind");
}
