#include "planner/context/retrieval.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/columns.h"
#include "planner/context/words.h"
#include <ctype.h>
#include <math.h>
#include <sys/param.h>

enum {
    WORDS_MAX = 400,
    SEARCHES_MAX = 800,
    LOOKUP_COLUMNS_MAX = 3,
    LIKELY_MAX = 12,
    BRIDGES_MAX = 2
};

/* Scores are scaled so that the best table by words has 1. */
static const float MEANING_WEIGHT = 0.7F;
/* What a definition's word, and two words run together, count for beside a question's word. */
static const float DEFINED_WEIGHT = 0.7F;
static const float PAIR_WEIGHT = 0.6F;
/* A number in a question is seldom the 2 of line_2. */
static const float NUMBER_WEIGHT = 0.2F;
/* How much more a word counts for a table whose whole name is asked about. */
static const float WHOLE_NAME_GAIN = 0.5F;
/* The share of a word's score that is used up once a table with that word is taken. */
static const float USED_SHARE = 0.7F;
/* The share of its score that a table lends to one that it can be joined to. */
static const float SUPPORT_SHARE = 0.5F;
static const float NEIGHBOUR_SHARE = 0.5F;
static const float SECOND_HOP_SHARE = 0.15F;
/* What makes a table likely, as shares of the best score: see mark_likely. */
static const float LIKELY_ALONE = 0.5F;
static const float LIKELY_NEARBY = 0.07F;
static const float NAMED_SHARE = 0.85F;

void search_point_to(table_search *self, const schema *database, const schema_table *table,
                     float weight)
{
    if (table)
        *LIST_ADD(&self->pointers) =
            (struct table_pointer){(size_t)(table - database->tables), weight};
}

void search_point_to_names(table_search *self, const schema *database, const char *text,
                           float weight)
{
    AUTO_BUFFER buffer name = {0};
    for (const char *at = text; *at; at += *at != '\0') {
        buffer_truncate(&name, 0);
        for (; *at && !strchr(" \t\r\n(),;:|'=", *at); at++)
            if (!strchr("\"`[]\\", *at))
                buffer_append_char(&name, *at);
        if (name.size > 0 && name.data[name.size - 1] == '.')
            buffer_truncate(&name, name.size - 1);
        const schema_table *table = schema_find_table(database, buffer_text(&name));
        char *dot = table || name.size == 0 ? NULL : strrchr(name.data, '.');
        if (dot) {
            *dot = '\0';
            table = schema_find_table(database, name.data);
        }
        search_point_to(self, database, table, weight);
    }
}

void search_release(table_search *self)
{
    buffer_release(&self->asked);
    buffer_release(&self->defined);
    free(self->pointers.items);
    *self = (table_search){0};
}

typedef struct {
    uint32_t word;
    uint32_t table;
    float score;
} match;

typedef struct {
    const schema *database;
    size_t count; /* of the tables, and so of each array but `used` */
    LIST_OF(match) matches;
    float used[WORDS_MAX]; /* of each word's score, by the tables taken */
    size_t word_count;
    float *name_shares;
    float *other_scores; /* from meaning and pointers */
    float *scores;
    float *gains; /* of a table that was taken: its score for what no earlier one had */
    bool *is_taken;
} contest;

static float largest(const float *scores, size_t count)
{
    float most = 0;
    for (size_t i = 0; i < count; i++)
        most = scores[i] > most ? scores[i] : most;
    return most;
}

static void match_word(contest *self, json_t *seen, const char *word, bool is_pair, float weight)
{
    if (self->word_count == WORDS_MAX || json_object_get(seen, word))
        return;
    field_set_flag(seen, word, true);
    const word_hits *hits = table_index_find(self->database->words, word, is_pair);
    float name_weight = is_pair ? 0 : word_weight(word);
    for (size_t i = 0; i < hits->count; i++) {
        const word_hit *hit = &hits->items[i];
        *LIST_ADD(&self->matches) =
            (match){(uint32_t)self->word_count, hit->table, hit->score * weight};
        self->name_shares[hit->table] += hit->name_share * name_weight;
    }
    self->word_count += hits->count > 0;
    fiber_breathe();
}

static void match_text(contest *self, json_t *seen, const char *text, float weight)
{
    AUTO_FREE char *words = words_of_name(text);
    char *rest = words;
    const char *previous = NULL;
    for (const char *word; json_object_size(seen) < SEARCHES_MAX && (word = words_next(&rest));) {
        if (word_weight(word) == 0)
            continue;
        float own = isdigit((unsigned char)word[0]) ? NUMBER_WEIGHT : word_weight(word);
        match_word(self, seen, word, false, weight * own);
        if (previous) {
            AUTO_FREE char *pair = text_format("%s%s", previous, word);
            match_word(self, seen, pair, true, weight * PAIR_WEIGHT);
        }
        previous = word;
    }
    /* Such as A11 or eGFR, whose parts say little. */
    AUTO_FREE char *wholes = words_fold(text);
    rest = wholes;
    for (const char *word; json_object_size(seen) < SEARCHES_MAX && (word = words_next(&rest));)
        if (word_weight(word) > 0)
            match_word(self, seen, word, true, weight);
}

/* Each table's score, less what the tables already taken account for. So ten tables that all have
 * one word of the question do not crowd out the only table that has another. */
static void add_up(const contest *self, float *scores)
{
    memcpy(scores, self->other_scores, self->count * sizeof(float));
    for (size_t i = 0; i < self->matches.count; i++) {
        const match *each = &self->matches.items[i];
        scores[each->table] += each->score - USED_SHARE * MIN(each->score, self->used[each->word]);
    }
}

/* "Airlines" means airline sooner than airline_alliance_history. */
static void score_words(contest *self, const table_search *search)
{
    json_auto_t *seen = json_object();
    match_text(self, seen, buffer_text(&search->asked), 1);
    match_text(self, seen, buffer_text(&search->defined), DEFINED_WEIGHT);
    for (size_t i = 0; i < self->matches.count; i++) {
        match *each = &self->matches.items[i];
        float share = MIN(self->name_shares[each->table], 1);
        each->score *= 1 + WHOLE_NAME_GAIN * share * share;
    }
    add_up(self, self->scores);
    float most = largest(self->scores, self->count);
    for (size_t i = 0; i < self->matches.count; i++)
        self->matches.items[i].score /= most;
}

static void add_pointers(const contest *self, const table_search *search)
{
    for (size_t i = 0; i < search->pointers.count; i++) {
        const struct table_pointer *each = &search->pointers.items[i];
        self->other_scores[each->table] = MAX(self->other_scores[each->table], each->weight);
    }
}

/* Models differ in their range of similarities, so what counts is the lead over the average. */
static void add_meaning(const contest *self, job *asker, lazy_vector *meaning)
{
    AUTO_FREE float *similarities = memory_new(self->count, sizeof(float));
    if (!vector_index_search(self->database->meanings, asker, asker->input.source, meaning,
                             similarities))
        return;
    float average = 0;
    for (size_t i = 0; i < self->count; i++)
        average += similarities[i] / (float)self->count;
    float best_lead = largest(similarities, self->count) - average;
    for (size_t i = 0; best_lead > 0 && i < self->count; i++)
        self->other_scores[i] += MEANING_WEIGHT * MAX(similarities[i] - average, 0) / best_lead;
}

/* A query joins its tables, so a match beside another match beats a match on its own. */
static void find_support(const contest *self, float *support)
{
    for (size_t i = 0; i < self->count; i++) {
        const schema_table *each = &self->database->tables[i];
        for (size_t n = 0; self->scores[i] > 0 && n < each->links.count; n++) {
            const table_link *link = &each->links.items[n];
            support[i] =
                MAX(support[i], SUPPORT_SHARE * link->strength * self->scores[link->table]);
        }
    }
}

static void take(contest *self, size_t table, ranking *out)
{
    self->is_taken[table] = true;
    out->tables[out->matched++] = table;
    for (size_t i = 0; i < self->matches.count; i++) {
        const match *each = &self->matches.items[i];
        if (each->table == table)
            self->used[each->word] = MAX(self->used[each->word], each->score);
    }
}

static void take_matches(contest *self, size_t top, bool follows_links, ranking *out)
{
    AUTO_FREE float *support = memory_new(self->count, sizeof(float));
    if (follows_links)
        find_support(self, support);
    AUTO_FREE float *left = memory_new(self->count, sizeof(float));
    while (out->matched < top) {
        add_up(self, left);
        size_t best = 0;
        for (size_t i = 0; i < self->count; i++) {
            left[i] = self->is_taken[i] ? 0 : left[i] + support[i];
            best = left[i] > left[best] ? i : best;
        }
        if (left[best] <= 0)
            return;
        self->gains[best] = left[best] - support[best];
        take(self, best, out);
    }
}

/* A table that links two matches gets a share from each. One of a hub's many neighbours gets less.
 */
static void lend_to_neighbours(const contest *self, const ranking *out, float *ranks)
{
    AUTO_FREE float *lent = memory_new(self->count, sizeof(float));
    for (size_t i = 0; i < out->matched; i++) {
        const schema_table *top = &self->database->tables[out->tables[i]];
        for (size_t n = 0; n < top->links.count; n++)
            lent[top->links.items[n].table] += NEIGHBOUR_SHARE * top->links.items[n].strength *
                                               self->scores[out->tables[i]] /
                                               sqrtf((float)top->links.count);
    }
    for (size_t i = 0; i < self->count; i++) {
        const schema_table *each = &self->database->tables[i];
        float second_hand = 0;
        for (size_t n = 0; n < each->links.count; n++)
            if (!self->is_taken[each->links.items[n].table])
                second_hand = MAX(second_hand, lent[each->links.items[n].table]);
        ranks[i] += lent[i] + SECOND_HOP_SHARE * second_hand;
    }
}

typedef struct {
    size_t table;
    float rank;
    size_t links;
} runner_up;

/* With nothing else to go by, the tables with the most links are the likeliest. */
static int compare_runners_up(const void *left, const void *right)
{
    const runner_up *a = left;
    const runner_up *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    if (a->links != b->links)
        return a->links > b->links ? -1 : 1;
    return a->table < b->table ? -1 : 1;
}

static void order_the_rest(const contest *self, bool follows_links, ranking *out)
{
    AUTO_FREE float *ranks = memory_new(self->count, sizeof(float));
    add_up(self, ranks);
    if (follows_links)
        lend_to_neighbours(self, out, ranks);
    AUTO_FREE runner_up *rest = memory_new(self->count, sizeof(runner_up));
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!self->is_taken[i])
            rest[count++] = (runner_up){i, ranks[i], self->database->tables[i].links.count};
    qsort(rest, count, sizeof(runner_up), compare_runners_up);
    out->related = out->matched;
    for (size_t i = 0; i < count; i++) {
        out->tables[out->matched + i] = rest[i].table;
        out->related += follows_links && rest[i].rank > 0;
    }
}

static bool are_linked(const schema_table *self, size_t other)
{
    for (size_t n = 0; n < self->links.count; n++)
        if (self->links.items[n].table == other)
            return true;
    return false;
}

/* Whether two of the table's neighbours are likely, and do not join each other. */
static bool is_bridge(const schema *database, const schema_table *table, const bool *is_likely)
{
    for (size_t a = 0; a < table->links.count; a++) {
        size_t one = table->links.items[a].table;
        for (size_t b = a + 1; is_likely[one] && b < table->links.count; b++) {
            size_t other = table->links.items[b].table;
            if (is_likely[other] && !are_linked(&database->tables[one], other))
                return true;
        }
    }
    return false;
}

static bool is_near(const schema *database, size_t place, const bool *is_likely, int hops)
{
    const schema_table *table = &database->tables[place];
    for (size_t n = 0; hops > 0 && n < table->links.count; n++)
        if (is_likely[table->links.items[n].table] ||
            is_near(database, table->links.items[n].table, is_likely, hops - 1))
            return true;
    return false;
}

/* The best table's codes are spelt out in the small tables that it refers to. */
static void mark_lookups(const schema *database, ranking *out)
{
    const schema_table *best = &database->tables[out->tables[0]];
    for (size_t n = 0; n < best->links.count; n++) {
        const table_link *link = &best->links.items[n];
        const catalog_table *other = database->tables[link->table].entry;
        if (link->is_parent &&
            (table_code_rows(other) > 0 || other->columns.count <= LOOKUP_COLUMNS_MAX))
            out->is_likely[link->table] = true;
    }
}

/* A table is likely if it matches about as well as the best. So is one within two joins of such a
 * table, if the question names it or it accounts for a word that no better table does. Then come
 * the tables that join those. */
static void mark_likely(const contest *self, ranking *out)
{
    const schema *database = self->database;
    bool *is_likely = out->is_likely;
    float best = largest(self->scores, self->count);
    size_t count = out->related < LIKELY_MAX ? out->related : LIKELY_MAX;
    for (size_t i = 0; i < count; i++)
        is_likely[out->tables[i]] = i == 0 || self->scores[out->tables[i]] >= LIKELY_ALONE * best;
    for (size_t i = 0; i < count; i++) {
        size_t table = out->tables[i];
        if (self->gains[table] >= LIKELY_NEARBY * best || self->name_shares[table] >= NAMED_SHARE)
            is_likely[table] |= is_near(database, table, is_likely, 2);
    }
    size_t bridges[BRIDGES_MAX];
    size_t bridge_count = 0;
    for (size_t i = 0; i < count && bridge_count < BRIDGES_MAX; i++)
        if (!is_likely[out->tables[i]] &&
            is_bridge(database, &database->tables[out->tables[i]], is_likely))
            bridges[bridge_count++] = out->tables[i];
    for (size_t i = 0; i < bridge_count; i++)
        is_likely[bridges[i]] = true;
    mark_lookups(database, out);
}

ranking rank_tables(job *asker, const schema *database, const table_search *search, size_t top,
                    const request_options *options)
{
    size_t count = database->table_count;
    ranking out = {.tables = memory_new(count + 1, sizeof(size_t)),
                   .is_likely = memory_new(count + 1, sizeof(bool))};
    if (count == 0)
        return out;
    AUTO_FREE float *name_shares = memory_new(count, sizeof(float));
    AUTO_FREE float *other_scores = memory_new(count, sizeof(float));
    AUTO_FREE float *scores = memory_new(count, sizeof(float));
    AUTO_FREE float *gains = memory_new(count, sizeof(float));
    AUTO_FREE bool *is_taken = memory_new(count, sizeof(bool));
    contest self = {.database = database,
                    .count = count,
                    .name_shares = name_shares,
                    .other_scores = other_scores,
                    .scores = scores,
                    .gains = gains,
                    .is_taken = is_taken};
    if (options->bm25)
        score_words(&self, search);
    add_pointers(&self, search);
    if (search->meaning)
        add_meaning(&self, asker, search->meaning);
    add_up(&self, scores);

    take_matches(&self, top, options->key_hop, &out);
    order_the_rest(&self, options->key_hop, &out);
    if (out.matched > 0)
        mark_likely(&self, &out);
    free(self.matches.items);
    return out;
}

void ranking_release(ranking *self)
{
    free(self->tables);
    free(self->is_likely);
    *self = (ranking){0};
}
