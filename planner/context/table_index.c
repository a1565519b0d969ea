#include "planner/context/table_index.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/stems.h"
#include "planner/context/words.h"
#include <ctype.h>
#include <czmq.h>
#include <limits.h>
#include <math.h>

enum {
    PART_MIN_BYTES = 3,
    CONTRACTION_MAX_BYTES = 4,
    SURE_PART_BYTES = 5,
    REMEMBERED_MAX_BYTES = 8 << 20,
    ENTRY_OVERHEAD_BYTES = 128,
};

/* BM25's usual constants, and what a word counts for in each place. */
static const float SATURATION = 1.2F;
static const float LENGTH_EFFECT = 0.1F;
/* In a run-together name a common word is often found by chance, so rare words count for more. */
static const float RARITY_POWER = 1.5F;
static const float NAME_RARITY_SHARE = 0.5F;
static const float place_weights[] = {
    [PLACE_TABLE_NAME] = 3, [PLACE_COLUMN_NAME] = 1, [PLACE_PROSE] = 0.6F};

/* How sure a match is, where that of the same word is 1. */
static const float LONG_PART = 0.9F;
static const float SHORT_PART = 0.5F;
static const float INNER_PART = 0.7F;
static const float ABBREVIATION = 0.4F;

typedef struct {
    uint32_t table;
    word_place place;
} occurrence;

typedef struct {
    char *text;
    char *stem;
    size_t size;
    bool is_whole_name; /* the words of a name, run together here for pairs to find */
    bool is_in_names;
    LIST_OF(occurrence) occurrences;
} known_word;

typedef struct {
    float words; /* apart from those of its name */
    float name_letters;
} table_length;

struct table_index {
    LIST_OF(known_word) vocabulary;
    LIST_OF(uint64_t) prints; /* of each word, apart from it so that a search reads little */
    json_t *places;           /* in the vocabulary, by text; a whole name's has a space before it */
    table_length *lengths;
    size_t table_count;
    float total_words;
    zhashx_t *remembered; /* each word's hits are worked out once */
    size_t remembered_bytes;
};

static void destroy_hits(void **hits)
{
    free(((word_hits *)*hits)->items);
    free(*hits);
}

table_index *table_index_new(size_t table_count)
{
    table_index *self = NEW(table_index);
    self->places = json_object();
    self->lengths = memory_new(table_count + 1, sizeof(table_length));
    self->table_count = table_count;
    self->remembered = zhashx_new();
    zhashx_set_destructor(self->remembered, destroy_hits);
    return self;
}

void table_index_destroy(table_index **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->vocabulary.count; i++) {
        known_word *each = &(*self)->vocabulary.items[i];
        free(each->text);
        free(each->stem);
        free(each->occurrences.items);
    }
    free((*self)->vocabulary.items);
    free((*self)->prints.items);
    json_decref((*self)->places);
    free((*self)->lengths);
    zhashx_destroy(&(*self)->remembered);
    free(*self);
    *self = NULL;
}

/* A bit for each two neighbouring letters. A word that holds another has all of that one's bits. */
static uint64_t print_of(const char *word)
{
    uint64_t print = 0;
    for (const unsigned char *at = (const unsigned char *)word; at[0] && at[1]; at++)
        print |= (uint64_t)1 << (at[0] * 11U + at[1]) % (sizeof print * CHAR_BIT);
    return print;
}

static void add_word(table_index *self, const char *text, bool is_whole_name, occurrence where)
{
    AUTO_FREE char *key = text_format("%s%s", is_whole_name ? " " : "", text);
    const json_t *place = json_object_get(self->places, key);
    known_word *word = place ? &self->vocabulary.items[json_integer_value(place)] : NULL;
    if (!word) {
        json_object_set_new(self->places, key, json_integer((json_int_t)self->vocabulary.count));
        *LIST_ADD(&self->prints) = print_of(text);
        word = LIST_ADD(&self->vocabulary);
        *word = (known_word){.text = text_copy(text),
                             .stem = stems_of(text),
                             .size = strlen(text),
                             .is_whole_name = is_whole_name};
    }
    word->is_in_names |= where.place != PLACE_PROSE;
    *LIST_ADD(&word->occurrences) = where;
}

void table_index_add(table_index *self, size_t table, word_place place, const char *text)
{
    occurrence where = {(uint32_t)table, place};
    AUTO_FREE char *words = words_of_name(text);
    AUTO_BUFFER buffer whole = {0};
    size_t count = 0;
    char *rest = words;
    for (const char *word; (word = words_next(&rest)); count++) {
        add_word(self, word, false, where);
        buffer_append_text(&whole, word);
        if (place == PLACE_TABLE_NAME && !isdigit((unsigned char)word[0]))
            self->lengths[table].name_letters += (float)strlen(word);
    }
    if (place != PLACE_PROSE && count > 1)
        add_word(self, whole.data, true, where);
    if (place == PLACE_TABLE_NAME)
        return;
    /* A name counts as one, however it is divided. */
    float length = place == PLACE_PROSE ? (float)count / 2 : 1;
    self->lengths[table].words += length;
    self->total_words += length;
}

typedef struct {
    const char *text;
    const char *stem;
    char *root; /* the start that the word shares with its stem: "countr" for countries */
    bool is_pair;
} sought_word;

typedef struct {
    float sureness;
    size_t letters; /* of the known word that are accounted for */
} likeness;

static const char *const plural_endings[] = {"s", "es", NULL};
static const char *const noun_endings[] = {"ment", "ments", NULL};

/* What is left of an ending once the root is cut: ticker|s, countr|y, hir|ing. */
static size_t ending_size(const char *rest)
{
    static const char *const endings[] = {"ies", "ing", "es", "ed", "s", "y", "e"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_starts_with(rest, endings[i]))
            return strlen(endings[i]);
    return 0;
}

/* Whether a name can end in this after a word. "Cards" is not "car" and then "ds". */
static bool can_follow_word(const char *rest)
{
    static const char *const short_words[] = {"",   "id", "no", "cd", "dt",
                                              "ts", "at", "on", "nm", NULL};
    return strlen(rest) >= PART_MIN_BYTES || text_in(rest, short_words);
}

/* A short word turns up by chance, as "age" does in "manager", and least so at either end. */
static likeness likeness_as_part(const sought_word *sought, const known_word *known)
{
    const char *at = strstr(known->text, sought->root);
    size_t root = at ? strlen(sought->root) : 0;
    if (root < PART_MIN_BYTES)
        return (likeness){0};
    /* Pay|ments, but not dep|art|ments. */
    if (at == known->text && text_in(at + root, noun_endings))
        return (likeness){LONG_PART, known->size};
    size_t size = root + ending_size(at + root);
    size_t same = root;
    while (at[same] && at[same] == sought->text[same])
        same++;
    size = same > size ? same : size;
    if (!can_follow_word(at + size) && !can_follow_word(at + same))
        return (likeness){0};
    bool is_at_an_end = at == known->text || !at[size];
    /* "Produced" is not in "products", though its root is. */
    if (size == root && at[size] && sought->text[root] && root > SURE_PART_BYTES &&
        !text_in(sought->text + root, plural_endings))
        return (likeness){0};
    if (is_at_an_end)
        return (likeness){size > PART_MIN_BYTES ? LONG_PART : SHORT_PART, size};
    return (likeness){same >= SURE_PART_BYTES ? INNER_PART
                      : same > PART_MIN_BYTES ? SHORT_PART
                                              : 0,
                      size};
}

/* Its start, as in cust and emp, and then some of its consonants, as in dept and qty. */
static bool abbreviates(const known_word *known, const char *word)
{
    if (known->text[0] != word[0] || known->size < PART_MIN_BYTES ||
        known->size + 2 > strlen(word) || isdigit((unsigned char)word[0]))
        return false;
    const char *letter = known->text;
    while (*letter && *letter == *word) {
        letter++;
        word++;
    }
    if (strpbrk(letter, "aeiou") || (*letter && known->size > CONTRACTION_MAX_BYTES))
        return false;
    for (; *word && *letter; word++)
        letter += *word == *letter;
    return !*letter;
}

static likeness likeness_of(const sought_word *sought, const known_word *known)
{
    if (known->is_whole_name && !sought->is_pair)
        return (likeness){0};
    if (known->stem[0] == sought->stem[0] && text_equal(known->stem, sought->stem))
        return (likeness){1, known->size};
    if (!known->is_in_names)
        return (likeness){0};
    if (!sought->is_pair && abbreviates(known, sought->text))
        return (likeness){ABBREVIATION, known->size};
    return likeness_as_part(sought, known);
}

typedef struct {
    float frequency;
    float sureness;
    float name_share;
    bool is_in_name;
} tally;

static void count_occurrences(const table_index *self, const known_word *known, likeness like,
                              tally *tallies)
{
    float average = fmaxf(self->total_words / (float)self->table_count, 1);
    for (size_t i = 0; i < known->occurrences.count; i++) {
        occurrence where = known->occurrences.items[i];
        if (where.place == PLACE_PROSE && like.sureness < 1)
            continue;
        table_length length = self->lengths[where.table];
        tally *each = &tallies[where.table];
        float weight = place_weights[where.place] * like.sureness;
        if (where.place == PLACE_TABLE_NAME)
            each->name_share = fmaxf(each->name_share, like.sureness * (float)like.letters /
                                                           fmaxf(length.name_letters, 1));
        else
            weight /= 1 - LENGTH_EFFECT + LENGTH_EFFECT * length.words / average;
        each->frequency += weight;
        each->sureness = fmaxf(each->sureness, like.sureness);
        each->is_in_name |= where.place != PLACE_PROSE && like.sureness >= LONG_PART;
    }
}

static float rarity_of(float holders, size_t count)
{
    return powf(logf(1 + ((float)count - holders + 0.5F) / (holders + 0.5F)), RARITY_POWER);
}

/* Every table may have an account_id, and "accounts" still says much of the one that is called so.
 */
static word_hits *hits_of_tallies(const tally *tallies, size_t count)
{
    float holders = 0;
    float namesakes = 0;
    for (size_t i = 0; i < count; i++) {
        holders += tallies[i].sureness;
        namesakes += tallies[i].name_share;
    }
    float usual = rarity_of(holders, count);
    float as_name = fmaxf(rarity_of(namesakes, count), usual);
    word_hits *hits = NEW(word_hits);
    for (size_t i = 0; i < count; i++) {
        const tally *each = &tallies[i];
        if (each->frequency == 0)
            continue;
        float rarity = usual + (as_name - usual) * NAME_RARITY_SHARE * fminf(each->name_share, 1);
        float strength = each->frequency * (SATURATION + 1) / (each->frequency + SATURATION);
        *LIST_ADD(hits) = (word_hit){(uint32_t)i, rarity * strength * sqrtf(each->sureness),
                                     each->name_share, each->is_in_name};
    }
    return hits;
}

static size_t root_size(const char *word, const char *stem)
{
    if (isdigit((unsigned char)word[0]))
        return 0;
    size_t shared = 0;
    while (stem[shared] && stem[shared] == word[shared])
        shared++;
    /* The stem of pay is pai, though every form of it keeps the y. */
    if (shared > 0 && word[shared] == 'y' && strchr("aeou", word[shared - 1]))
        return shared + 1;
    /* The stem of countries ends in an i that country lacks. */
    return shared - (shared > PART_MIN_BYTES && stem[shared - 1] == 'i');
}

static word_hits *search(const table_index *self, const char *word, bool is_pair)
{
    AUTO_FREE char *stem = stems_of(word);
    AUTO_FREE char *root = text_copy_size(word, root_size(word, stem));
    sought_word sought = {word, stem, root, is_pair};
    AUTO_FREE tally *tallies = memory_new(self->table_count + 1, sizeof(tally));
    /* Pairs are too many for their hits to be remembered, and are never abbreviated. */
    uint64_t needed = is_pair ? print_of(root[0] ? root : stem) : 0;
    for (size_t i = 0; i < self->vocabulary.count; i++) {
        if ((self->prints.items[i] & needed) != needed)
            continue;
        likeness like = likeness_of(&sought, &self->vocabulary.items[i]);
        if (like.sureness > 0)
            count_occurrences(self, &self->vocabulary.items[i], like, tallies);
    }
    return hits_of_tallies(tallies, self->table_count);
}

const word_hits *table_index_find(table_index *self, const char *word, bool is_pair)
{
    AUTO_FREE char *key = text_format("%s%s", is_pair ? " " : "", word);
    word_hits *hits = zhashx_lookup(self->remembered, key);
    if (hits)
        return hits;
    hits = search(self, stems_plain_form(word), is_pair);
    self->remembered_bytes += hits->count * sizeof(word_hit) + strlen(key) + ENTRY_OVERHEAD_BYTES;
    if (self->remembered_bytes > REMEMBERED_MAX_BYTES) {
        zhashx_purge(self->remembered);
        self->remembered_bytes = 0;
    }
    zhashx_insert(self->remembered, key, hits);
    return hits;
}
