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

const char *row_key(const eval_row *row)
{
    return row->key;
}

const char *row_database(const eval_row *row)
{
    return row->db;
}

const char *row_difficulty(const eval_row *row)
{
    return row->difficulty;
}

const char *row_category(const eval_row *row)
{
    return row->category;
}

row_groups rows_grouped(const row_list *rows, row_text *name)
{
    row_groups groups = {.positions = json_object()};
    for (size_t index = 0; index < rows->count; index++) {
        const char *value = name(rows->items[index]);
        if (!value)
            continue;
        int64_t position = field_integer(groups.positions, value, (int64_t)groups.count);
        if ((size_t)position == groups.count) {
            field_set_integer(groups.positions, value, position);
            LIST_ADD(&groups)->name = value;
        }
        row_list_add(&groups.items[position].rows, rows->items[index]);
    }
    return groups;
}

const row_list *row_groups_find(const row_groups *self, const char *name)
{
    int64_t position = field_integer(self->positions, name, -1);
    return position < 0 ? NULL : &self->items[position].rows;
}

void row_groups_release(row_groups *self)
{
    for (size_t index = 0; index < self->count; index++)
        row_list_release(&self->items[index].rows);
    free(self->items);
    json_decref(self->positions);
    *self = (row_groups){0};
}

static int compare_ranked(const void *left_item, const void *right_item)
{
    const ranked *left = left_item;
    const ranked *right = right_item;
    int order = strcmp(left->rank, right->rank);
    return order ? order : (left->index > right->index) - (left->index < right->index);
}

/* Frees the ranks, and gives the rows at places `from` up to `to`. */
static row_list take_in_order(const row_list *rows, ranked *ranks, size_t from, size_t to)
{
    qsort(ranks, rows->count, sizeof *ranks, compare_ranked);
    row_list taken = {0};
    for (size_t place = 0; place < rows->count; place++) {
        if (place >= from && place < to)
            row_list_add(&taken, rows->items[ranks[place].index]);
        free(ranks[place].rank);
    }
    return taken;
}

row_list rows_sorted(const row_list *rows, row_text *name)
{
    AUTO_FREE ranked *ranks = memory_new(rows->count + 1, sizeof *ranks);
    for (size_t index = 0; index < rows->count; index++) {
        const char *value = name(rows->items[index]);
        ranks[index] = (ranked){text_copy(value ? value : ""), index};
    }
    return take_in_order(rows, ranks, 0, rows->count);
}

row_list rows_in_seeded_order(const row_list *rows, int64_t seed, const char *split)
{
    size_t count = rows->count;
    AUTO_FREE ranked *ranks = memory_new(count + 1, sizeof *ranks);
    for (size_t index = 0; index < count; index++) {
        AUTO_FREE char *seeded = text_format("%lld %s", (long long)seed, rows->items[index]->key);
        digest rank = digest_of(seeded, strlen(seeded));
        ranks[index] = (ranked){text_copy(rank.hex), index};
    }
    return take_in_order(rows, ranks, text_equal(split, "test") ? count / 2 : 0,
                         text_equal(split, "dev") ? count / 2 : count);
}
