#include "planner/context/retrieval.h"
#include "common/memory.h"
#include <math.h>

/* Scores are scaled so that the best table by words has 1. */
static const float MEANING_WEIGHT = 0.7F;
static const float VALUE_WEIGHT = 0.4F;
/* The share of its score that a table lends to one that it can be joined to. */
static const float NEIGHBOUR_SHARE = 0.5F;

static float largest(const float *scores, size_t count)
{
    float most = 0;
    for (size_t i = 0; i < count; i++)
        most = scores[i] > most ? scores[i] : most;
    return most;
}

static void score_words(const schema *database, const char *text, float *scores)
{
    text_index_score(database->words, text, scores);
    float most = largest(scores, database->table_count);
    for (size_t i = 0; most > 0 && i < database->table_count; i++)
        scores[i] /= most;
}

/* Models differ in their range of similarities, so what counts is the lead over the average. */
static void add_meaning(job *asker, const schema *database, lazy_vector *meaning, float *scores)
{
    size_t count = database->table_count;
    AUTO_FREE float *similarities = memory_new(count, sizeof(float));
    if (!vector_index_search(database->meanings, asker, asker->input.source, meaning, similarities))
        return;
    float average = 0;
    for (size_t i = 0; i < count; i++)
        average += similarities[i] / (float)count;
    float best_lead = largest(similarities, count) - average;
    for (size_t i = 0; best_lead > 0 && i < count; i++)
        scores[i] += MEANING_WEIGHT * fmaxf(similarities[i] - average, 0) / best_lead;
}

static void add_values(const value_matches *values, float *scores)
{
    for (size_t i = 0; i < values->count; i++) {
        size_t earlier = 0;
        while (values->items[earlier].table != values->items[i].table)
            earlier++;
        if (earlier == i)
            scores[values->items[i].table] += VALUE_WEIGHT;
    }
}

/* A query joins its tables, so a match beside another match beats a match on its own. */
static void add_support(const schema *database, const float *scores, float *ranks)
{
    for (size_t i = 0; i < database->table_count; i++) {
        const schema_table *each = &database->tables[i];
        float support = 0;
        for (size_t n = 0; scores[i] > 0 && n < each->neighbour_count; n++)
            if (scores[each->neighbours[n]] > support)
                support = scores[each->neighbours[n]];
        ranks[i] += NEIGHBOUR_SHARE * support;
    }
}

/* Adds the tables of the highest positive rank until there are `most`. Ties go to the earliest. */
static void take_best(const float *ranks, size_t count, size_t most, selection *picked)
{
    size_t first = picked->count;
    size_t *tables = picked->tables;
    for (size_t table = 0; table < count && first < most; table++) {
        bool is_full = picked->count == most;
        if (ranks[table] <= (is_full ? ranks[tables[most - 1]] : 0))
            continue;
        size_t place = is_full ? most - 1 : picked->count++;
        for (; place > first && ranks[tables[place - 1]] < ranks[table]; place--)
            tables[place] = tables[place - 1];
        tables[place] = table;
    }
}

static void rule_out_picked(const selection *picked, float *ranks)
{
    for (size_t i = 0; i < picked->count; i++)
        ranks[picked->tables[i]] = 0;
}

/* The neighbours of the top tables compete for the remaining places with the next best matches. */
static void take_hop(const schema *database, const float *scores, float *ranks, size_t most,
                     selection *picked)
{
    memcpy(ranks, scores, database->table_count * sizeof(float));
    for (size_t i = 0; i < picked->count; i++) {
        const schema_table *top = &database->tables[picked->tables[i]];
        for (size_t n = 0; n < top->neighbour_count; n++)
            ranks[top->neighbours[n]] += NEIGHBOUR_SHARE * scores[picked->tables[i]];
    }
    rule_out_picked(picked, ranks);
    take_best(ranks, database->table_count, most, picked);
}

/* With nothing to go by, the tables with the most keys are the likeliest. */
static void take_central(const schema *database, float *ranks, size_t most, selection *picked)
{
    for (size_t i = 0; i < database->table_count; i++)
        ranks[i] = 1 + (float)database->tables[i].neighbour_count;
    take_best(ranks, database->table_count, most, picked);
}

void retrieve_tables(job *asker, const schema *database, const table_search *search,
                     const request_options *options, selection *picked)
{
    size_t count = database->table_count;
    *picked = (selection){0};
    if (count == 0)
        return;
    AUTO_FREE float *scores = memory_new(count, sizeof(float));
    if (options->bm25)
        score_words(database, search->text, scores);
    if (search->meaning)
        add_meaning(asker, database, search->meaning, scores);
    add_values(search->values, scores);

    AUTO_FREE float *ranks = memory_new(count, sizeof(float));
    memcpy(ranks, scores, count * sizeof(float));
    if (options->key_hop)
        add_support(database, scores, ranks);
    take_best(ranks, count, search->top, picked);
    picked->matched = picked->count;
    if (picked->count == 0)
        take_central(database, ranks, search->most, picked);
    else if (options->key_hop)
        take_hop(database, scores, ranks, search->most, picked);
}
