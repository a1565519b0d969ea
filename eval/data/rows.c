#include "eval/data/rows.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>

typedef struct {
    char *rank;
    size_t index;
} ranked;

json_t *rows_by_key(const json_t *rows)
{
    json_t *by_key = json_object();
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        field_set(by_key, field_text(row, "key"), row);
    }
    return by_key;
}

json_t *rows_grouped(const json_t *rows, const char *name)
{
    json_t *groups = json_object();
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        const char *value = field_text(row, name);
        if (!value)
            continue;
        if (!field(groups, value))
            json_object_set_new(groups, value, json_array());
        json_array_append(field(groups, value), row);
    }
    return groups;
}

static int compare_ranked(const void *left_item, const void *right_item)
{
    const ranked *left = left_item;
    const ranked *right = right_item;
    int order = strcmp(left->rank, right->rank);
    return order ? order : (left->index > right->index) - (left->index < right->index);
}

/* Frees the ranks, and gives the rows at places `from` up to `to`. */
static json_t *take_in_order(const json_t *rows, ranked *ranks, size_t from, size_t to)
{
    qsort(ranks, json_array_size(rows), sizeof *ranks, compare_ranked);
    json_t *taken = json_array();
    for (size_t place = 0; place < json_array_size(rows); place++) {
        if (place >= from && place < to)
            json_array_append(taken, json_array_get(rows, ranks[place].index));
        free(ranks[place].rank);
    }
    return taken;
}

json_t *rows_sorted(const json_t *rows, const char *name)
{
    size_t count = json_array_size(rows);
    AUTO_FREE ranked *ranks = memory_new(count + 1, sizeof *ranks);
    for (size_t index = 0; index < count; index++) {
        const char *value = field_text_or(json_array_get(rows, index), name, "");
        ranks[index] = (ranked){text_copy(value), index};
    }
    return take_in_order(rows, ranks, 0, count);
}

json_t *rows_in_seeded_order(const json_t *rows, int64_t seed, const char *split)
{
    size_t count = json_array_size(rows);
    AUTO_FREE ranked *ranks = memory_new(count + 1, sizeof *ranks);
    for (size_t index = 0; index < count; index++) {
        const char *key = field_text(json_array_get(rows, index), "key");
        AUTO_FREE char *seeded = text_format("%lld %s", (long long)seed, key);
        digest rank = digest_of(seeded, strlen(seeded));
        ranks[index] = (ranked){text_copy(rank.hex), index};
    }
    return take_in_order(rows, ranks, text_equal(split, "test") ? count / 2 : 0,
                         text_equal(split, "dev") ? count / 2 : count);
}

json_t *object_keys(json_t *object)
{
    json_t *keys = json_array();
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        json_array_append_new(keys, json_string(json_object_iter_key(at)));
    return keys;
}
