#include "planner/context/stems.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include <sqlite3.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { RUSSIAN_STEM_MIN_BYTES = 6, PHRASE_WORDS_MAX = 12 };

/* Folded, so without й. The longest come first. */
static const char *const russian_endings[] = {
    "ыми", "ими", "ами", "ями", "ого", "его", "ому", "ему", "ыи", "ии", "ои", "ая", "яя", "ое",
    "ее",  "ые",  "ие",  "ых",  "их",  "ым",  "им",  "ую",  "ов", "ев", "еи", "ам", "ям", "ах",
    "ях",  "ом",  "ем",  "а",   "я",   "ы",   "и",   "е",   "у",  "ю",  "о",  "ь",
};

static const struct {
    const char *form;
    const char *word;
} irregular[] = {
    {"won", "win"},    {"lost", "lose"},   {"paid", "pay"},       {"sold", "sell"},
    {"bought", "buy"}, {"spent", "spend"}, {"sent", "send"},      {"people", "person"},
    {"men", "man"},    {"women", "woman"}, {"children", "child"}, {"statuses", "status"},
};

typedef struct {
    sqlite3 *database;
    fts5_tokenizer calls;
    Fts5Tokenizer *instance;
} stemmer;

/* SQLite's Porter stemmer, kept for the life of the process. Only memory can run out here. */
static const stemmer *porter(void)
{
    static stemmer self;
    if (self.instance)
        return &self;
    fts5_api *api = NULL;
    sqlite3_stmt *statement = NULL;
    sqlite3_open(":memory:", &self.database);
    sqlite3_prepare_v2(self.database, "SELECT fts5(?)", -1, &statement, NULL);
    sqlite3_bind_pointer(statement, 1, (void *)&api, "fts5_api_ptr", NULL);
    sqlite3_step(statement);
    sqlite3_finalize(statement);
    void *context = NULL;
    const char *splitter[] = {"ascii"};
    if (!api || api->xFindTokenizer(api, "porter", &context, &self.calls) != SQLITE_OK ||
        self.calls.xCreate(context, splitter, 1, &self.instance) != SQLITE_OK)
        abort();
    return &self;
}

static int take_stem(void *out, int flags, const char *stem, int size, int start, int end)
{
    (void)flags;
    (void)start;
    (void)end;
    buffer_append(out, stem, (size_t)size);
    return SQLITE_OK;
}

static size_t size_without_russian_ending(const char *word)
{
    size_t size = strlen(word);
    for (size_t i = 0; i < COUNT_OF(russian_endings); i++) {
        size_t ending = strlen(russian_endings[i]);
        if (size >= RUSSIAN_STEM_MIN_BYTES + ending &&
            text_equal(word + size - ending, russian_endings[i]))
            return size - ending;
    }
    return size;
}

const char *stems_plain_form(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(irregular); i++)
        if (text_equal(word, irregular[i].form))
            return irregular[i].word;
    return word;
}

static void append_stem(buffer *out, const char *word)
{
    if (out->size > 0)
        buffer_append_char(out, ' ');
    if ((unsigned char)word[0] > INT8_MAX) {
        buffer_append(out, word, size_without_russian_ending(word));
        return;
    }
    word = stems_plain_form(word);
    const stemmer *english = porter();
    english->calls.xTokenize(english->instance, out, FTS5_TOKENIZE_DOCUMENT, word,
                             (int)strlen(word), take_stem);
}

static char *to_stems(const char *words, bool drops_little_words)
{
    buffer out = {0};
    AUTO_FREE char *copy = text_copy(words);
    char *rest = copy;
    for (const char *word; (word = words_next(&rest));)
        if (!drops_little_words || word == copy || !rest || word_weight(word) > 0)
            append_stem(&out, word);
    return buffer_take(&out);
}

char *stems_of(const char *words)
{
    return to_stems(words, false);
}

char *stems_of_phrase(const char *words)
{
    return to_stems(words, true);
}

typedef struct {
    const char *text;
    size_t size;
    size_t seen_at; /* the place of its last sighting, from 1 */
} wanted_stem;

static const char *after_word(const char *word, size_t size)
{
    return word + size + (word[size] == ' ');
}

bool stems_hold(const char *stems, const char *phrase, size_t gap)
{
    wanted_stem wanted[PHRASE_WORDS_MAX];
    size_t count = 0;
    for (const char *at = phrase; *at && count < PHRASE_WORDS_MAX; count++) {
        wanted[count] = (wanted_stem){at, strcspn(at, " "), 0};
        if (!memmem(stems, strlen(stems), at, wanted[count].size))
            return false;
        at = after_word(at, wanted[count].size);
    }
    const char *at = stems;
    for (size_t place = 1; *at && count > 0; place++) {
        size_t size = strcspn(at, " ");
        size_t earliest = place;
        for (size_t i = 0; i < count; i++) {
            if (wanted[i].size == size && memcmp(wanted[i].text, at, size) == 0)
                wanted[i].seen_at = place;
            earliest = wanted[i].seen_at < earliest ? wanted[i].seen_at : earliest;
        }
        if (earliest > 0 && place - earliest < count + gap)
            return true;
        at = after_word(at, size);
    }
    return false;
}
