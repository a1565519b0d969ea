/* Matches a question against a value index. Hashes only propose: each match is checked on its text.
 */
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/spelling.h"
#include "planner/context/value_store.h"
#include "planner/context/words.h"
#include <math.h>
#include <string.h>

enum {
    QUESTION_WORDS_MAX = 200,
    VALUES_PER_PHRASE_MAX = 6,
    /* "Bio Labs" is BioLabs, but "us a" is not USA. */
    RESPACED_MIN_BYTES = 5,
    /* A word that more values share than this tells none of them apart. */
    ANCHOR_VALUES_MAX = 5000,
    LONE_WORD_VALUES_MAX = 30,
    LONE_WORD_MIN_BYTES = 3,
    LONE_LOWER_CASE_MIN_BYTES = 6,
    ABBREVIATION_MIN_BYTES = 3,
    CODE_MAX_BYTES = 2,
    PARTIALS_PER_WORD_MAX = 3,
    TRIALS_MAX = 1000,
};

/* The least share of a value's weight that several words must have. */
static const double COVERAGE_MIN = 0.5;

typedef struct {
    const char *in_phrase; /* followed by the question's other words */
    const char *text;
    size_t size;
    posting_run values; /* that have this word among others */
    bool is_capital;
    bool is_ordinary; /* in any question, or in any about this schema */
    size_t matched;   /* the words of the longest match that it is part of */
} question_word;

typedef struct {
    const value_index *index;
    question_word words[QUESTION_WORDS_MAX];
    size_t count;
    size_t trials;
    value_matches *found;
} search;

static bool is_schema_word(const value_index *index, const char *word)
{
    size_t size = strlen(word);
    AUTO_FREE char *plural = text_format("%ss", word);
    const size_t sizes[] = {size, size + 1, size - (word[size - 1] == 's')};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (postings_find(&index->schema_words, text_hash(plural, sizes[i])).count > 0)
            return true;
    return false;
}

/* "McDonalds" is stored as McDonald's, whose word has no s. */
static posting_run values_with(const value_index *index, const char *word)
{
    size_t size = strlen(word);
    posting_run run = postings_find(&index->by_word, text_hash(word, size));
    if (run.count > 0 || size <= LONE_LOWER_CASE_MIN_BYTES || word[size - 1] != 's')
        return run;
    return postings_find(&index->by_word, text_hash(word, size - 1));
}

/* Both are the question's spelling. This cuts `copy` into words. */
static void read_words(search *self, const char *spelt, char *copy, const char *capitals)
{
    char *rest = copy;
    for (const char *word; self->count < QUESTION_WORDS_MAX && (word = words_next(&rest));)
        self->words[self->count++] = (question_word){
            .in_phrase = spelt + (word - copy),
            .text = word,
            .size = strlen(word),
            .values = values_with(self->index, word),
            .is_capital = words_contain(capitals, word),
            .is_ordinary = spelling_is_ordinary(word) || is_schema_word(self->index, word),
        };
}

static const value_origin *origin_of(const search *self, uint32_t item)
{
    return &self->index->origins.items[self->index->entries.items[item].origin];
}

static void add_match(search *self, uint32_t item, bool is_partial)
{
    const value_origin *origin = origin_of(self, item);
    const char *value = self->index->entries.items[item].value;
    value_matches *found = self->found;
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].column == origin->column && found->items[i].path == origin->path &&
            text_equal(found->items[i].value, value))
            return;
    if (found->count < VALUE_MATCHES_MAX)
        found->items[found->count++] =
            (value_match){origin->table, origin->column, value, origin->path, is_partial};
}

/* NULL once a question has had its share of work. The caller frees it. */
static char *try_spelling(search *self, uint32_t item)
{
    return self->trials++ < TRIALS_MAX ? spelling_of(self->index->entries.items[item].value) : NULL;
}

typedef struct {
    question_word *words;
    size_t count;
    size_t size; /* of its text, perhaps without a plural's s */
} phrase;

static bool equal_but_for_spaces(const char *left, size_t left_size, const char *right,
                                 size_t right_size)
{
    for (size_t l = 0, r = 0;; l++, r++) {
        l += l < left_size && left[l] == ' ';
        r += r < right_size && right[r] == ' ';
        if (l == left_size || r == right_size || left[l] != right[r])
            return l == left_size && r == right_size;
    }
}

static bool reads_as(phrase asked, const char *words, size_t size)
{
    const char *text = asked.words->in_phrase;
    if (size == asked.size && memcmp(text, words, size) == 0)
        return true;
    return size >= RESPACED_MIN_BYTES && equal_but_for_spaces(text, asked.size, words, size) &&
           word_weight(asked.words[0].text) > 0 &&
           word_weight(asked.words[asked.count - 1].text) > 0;
}

/* "Price" may be a surname and "Total SA" a firm, but "total price" names neither. */
static bool stands_out(phrase asked)
{
    for (size_t i = 0; i < asked.count; i++) {
        const question_word *word = &asked.words[i];
        if (word->matched <= asked.count && (word->is_capital || !word->is_ordinary))
            return true;
    }
    return false;
}

/* "Pay us" names no country, though "US" and "the us" do. */
static bool is_little_word(const search *self, const question_word *word)
{
    bool follows_article = word > self->words && text_equal(word[-1].text, "the");
    return word->size <= CODE_MAX_BYTES && !word->is_capital && !follows_article &&
           spelling_is_ordinary(word->text);
}

static void match_phrase(search *self, phrase asked)
{
    if (asked.count == 1 && is_little_word(self, asked.words))
        return;
    posting_run run =
        postings_find(&self->index->by_phrase, phrase_hash(asked.words->in_phrase, asked.size));
    size_t most = self->found->count + VALUES_PER_PHRASE_MAX;
    bool is_matched = false;
    for (size_t i = 0; i < run.count && self->found->count < most; i++) {
        uint32_t item = run.items[i].item;
        AUTO_FREE char *words = try_spelling(self, item);
        if (!words)
            break;
        bool is_whole = reads_as(asked, words, strlen(words));
        if (!is_whole && !reads_as(asked, words, spelling_core_size(words)))
            continue;
        if ((!is_whole || origin_of(self, item)->is_large) && !stands_out(asked))
            continue;
        add_match(self, item, false);
        is_matched = true;
    }
    for (size_t i = 0; is_matched && i < asked.count; i++)
        if (asked.words[i].matched < asked.count)
            asked.words[i].matched = asked.count;
}

static void match_whole_values(search *self)
{
    for (size_t count = VALUE_WORDS_MAX; count > 0; count--) {
        for (size_t first = 0; first + count <= self->count; first++) {
            const question_word *last = &self->words[first + count - 1];
            size_t size = (size_t)(last->in_phrase + last->size - self->words[first].in_phrase);
            match_phrase(self, (phrase){&self->words[first], count, size});
            if (size > 3 && last->size > 1 && last->text[last->size - 1] == 's')
                match_phrase(self, (phrase){&self->words[first], count, size - 1});
        }
    }
}

/* A stored value's words, and which of them the question has. */
typedef struct {
    const char *words[VALUE_WORDS_MAX];
    bool is_met[VALUE_WORDS_MAX];
    size_t count;
} trial;

/* Either may be cut short, as "Hydr." is. */
static bool meet_word(trial *value, const question_word *asked)
{
    for (size_t i = 0; i < value->count; i++) {
        size_t size = strlen(value->words[i]);
        size_t shorter = size < asked->size ? size : asked->size;
        bool may_be_cut =
            shorter >= ABBREVIATION_MIN_BYTES && (asked->is_capital || !asked->is_ordinary);
        if (!value->is_met[i] && (size == asked->size || may_be_cut) &&
            memcmp(value->words[i], asked->text, shorter) == 0) {
            value->is_met[i] = true;
            return true;
        }
    }
    return false;
}

/* Goes on from the anchor in one direction, and gives how many telling words agree. */
static size_t extend(const search *self, trial *value, size_t anchor, int step)
{
    size_t met = 0;
    for (size_t at = anchor + (size_t)step; at < self->count; at += (size_t)step) {
        if (!meet_word(value, &self->words[at]))
            break;
        met += word_weight(self->words[at].text) > 0;
    }
    return met;
}

static size_t count_values_with(const search *self, const char *word)
{
    return postings_find(&self->index->by_word, text_hash(word, strlen(word))).count;
}

/* The share of the value's words that are met, the rare ones counting for more. */
static double coverage_of(const search *self, const trial *value)
{
    double met = 0;
    double all = 0;
    for (size_t i = 0; i < value->count; i++) {
        double sharers = (double)count_values_with(self, value->words[i]);
        double weight = log(2 + (double)self->index->entries.count / (1 + sharers));
        all += weight;
        met += value->is_met[i] ? weight : 0;
    }
    return met / all;
}

/* One word may name a value if few others have it, and it is written as a name is. Beside another
 * capital, it is part of some other name. */
static bool may_stand_alone(const search *self, size_t anchor, const trial *value)
{
    const question_word *word = &self->words[anchor];
    if (word->is_ordinary || word->matched > 0 || word->values.count > LONE_WORD_VALUES_MAX)
        return false;
    bool leads = value->is_met[0];
    if (!word->is_capital)
        return leads && word->size >= LONE_LOWER_CASE_MIN_BYTES;
    bool is_beside_capital =
        (anchor > 0 && word[-1].is_capital) || (anchor + 1 < self->count && word[1].is_capital);
    return word->size >= LONE_WORD_MIN_BYTES && (leads || !is_beside_capital);
}

typedef struct {
    uint32_t item;
    size_t words_met; /* 0 for no match */
    double coverage;
} partial;

static partial try_partial(search *self, size_t anchor, uint32_t item)
{
    AUTO_FREE char *words = try_spelling(self, item);
    if (!words)
        return (partial){0};
    words[spelling_core_size(words)] = '\0';
    trial value = {0};
    char *rest = words;
    for (const char *word; value.count < VALUE_WORDS_MAX && (word = words_next(&rest));)
        value.words[value.count++] = word;
    if (!meet_word(&value, &self->words[anchor]))
        return (partial){0};
    size_t met = 1 + extend(self, &value, anchor, 1) + extend(self, &value, anchor, -1);
    double coverage = coverage_of(self, &value);
    bool is_enough = met > 1 ? coverage >= COVERAGE_MIN : may_stand_alone(self, anchor, &value);
    return (partial){item, is_enough && met > self->words[anchor].matched ? met : 0, coverage};
}

static bool has_neighbour(const search *self, size_t anchor, uint32_t item)
{
    return (anchor > 0 && posting_run_has(self->words[anchor - 1].values, item)) ||
           (anchor + 1 < self->count && posting_run_has(self->words[anchor + 1].values, item));
}

static bool is_better(partial left, partial right)
{
    return left.words_met != right.words_met ? left.words_met > right.words_met
                                             : left.coverage > right.coverage;
}

/* `best` is in order, and has a spare place at its end. */
static void rank_partial(const search *self, partial *best, partial tried)
{
    const value_entry *entries = self->index->entries.items;
    for (size_t i = 0; i < PARTIALS_PER_WORD_MAX && best[i].words_met > 0; i++)
        if (origin_of(self, best[i].item)->column == origin_of(self, tried.item)->column &&
            text_equal(entries[best[i].item].value, entries[tried.item].value))
            return;
    size_t place = PARTIALS_PER_WORD_MAX;
    for (; place > 0 && is_better(tried, best[place - 1]); place--)
        best[place] = best[place - 1];
    best[place] = tried;
}

static void find_partials(search *self, size_t anchor, partial *best)
{
    const question_word *word = &self->words[anchor];
    if ((word->is_ordinary && !word->is_capital) || word->values.count > ANCHOR_VALUES_MAX ||
        !word->text[strspn(word->text, "0123456789")] || word_weight(word->text) == 0)
        return;
    for (size_t i = 0; i < word->values.count && self->trials < TRIALS_MAX; i++) {
        uint32_t item = word->values.items[i].item;
        if (word->values.count > 2 * (size_t)LONE_WORD_VALUES_MAX &&
            !has_neighbour(self, anchor, item))
            continue;
        partial tried = try_partial(self, anchor, item);
        if (tried.words_met > 0)
            rank_partial(self, best, tried);
    }
}

/* A word that belongs to a longer match beside it names nothing of its own. */
static void match_by_rare_words(search *self)
{
    partial best[QUESTION_WORDS_MAX + 2][PARTIALS_PER_WORD_MAX + 1] = {0};
    for (size_t i = 0; i < self->count; i++)
        find_partials(self, i, best[i + 1]);
    for (size_t i = 1; i <= self->count; i++) {
        size_t met = best[i][0].words_met;
        if (met == 1 && (best[i - 1][0].words_met > 1 || best[i + 1][0].words_met > 1))
            continue;
        for (size_t n = 0; met > 0 && n < PARTIALS_PER_WORD_MAX && best[i][n].words_met == met; n++)
            add_match(self, best[i][n].item, true);
    }
}

static bool has_stray_word(const search *self)
{
    for (const question_word *word = self->words; word < self->words + self->count; word++)
        if (!word->is_ordinary && word->matched == 0 &&
            word->text[strspn(word->text, "0123456789")])
            return true;
    return false;
}

void value_index_match(const value_index *self, const char *question, value_matches *found)
{
    if (self->entries.count == 0)
        return;
    AUTO_FREE char *spelt = spelling_of(question);
    AUTO_FREE char *copy = text_copy(spelt);
    AUTO_FREE char *capitals = spelling_of_capitals(question);
    AUTO_FREE search *under_way = NEW(search);
    under_way->index = self;
    under_way->found = found;
    read_words(under_way, spelt, copy, capitals);
    match_whole_values(under_way);
    match_by_rare_words(under_way);
    found->has_stray_word = has_stray_word(under_way);
}
