#include "planner/context/postings.h"
#include "common/memory.h"
#include "planner/fiber.h"
#include <stdlib.h>

enum { DIGIT_BITS = 8, DIGIT_COUNT = 1 << DIGIT_BITS };

void postings_add(postings *self, uint32_t hash, uint32_t item)
{
    buffer_append(&self->all, &(posting){hash, item}, sizeof(posting));
}

static void sort_by_digit(const posting *from, posting *to, size_t count, unsigned shift)
{
    size_t starts[DIGIT_COUNT + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(from[i].hash >> shift) % DIGIT_COUNT + 1]++;
    for (size_t digit = 1; digit < DIGIT_COUNT; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[(from[i].hash >> shift) % DIGIT_COUNT]++] = from[i];
    fiber_breathe();
}

/* Unlike qsort, a radix sort keeps the items in order, and lets other tasks run between passes. */
void postings_seal(postings *self)
{
    posting *all = (posting *)self->all.data;
    size_t count = self->all.size / sizeof *all;
    AUTO_FREE posting *spare = memory_new(count + 1, sizeof *spare);
    for (unsigned shift = 0; shift < 32; shift += 2 * DIGIT_BITS) {
        sort_by_digit(all, spare, count, shift);
        sort_by_digit(spare, all, count, shift + DIGIT_BITS);
    }
}

static size_t count_below(const postings *self, uint64_t hash)
{
    const posting *all = (const posting *)self->all.data;
    size_t low = 0;
    for (size_t high = self->all.size / sizeof *all; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

posting_run postings_find(const postings *self, uint32_t hash)
{
    size_t first = count_below(self, hash);
    size_t count = count_below(self, (uint64_t)hash + 1) - first;
    return (posting_run){count > 0 ? (const posting *)self->all.data + first : NULL, count};
}

static int by_item(const void *item, const void *each)
{
    uint32_t sought = *(const uint32_t *)item;
    uint32_t met = ((const posting *)each)->item;
    return (sought > met) - (sought < met);
}

bool posting_run_has(posting_run run, uint32_t item)
{
    return run.count > 0 && bsearch(&item, run.items, run.count, sizeof *run.items, by_item);
}
