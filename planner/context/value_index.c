#include "planner/context/value_index.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include "planner/fiber.h"

enum {
    PHRASE_WORDS_MAX = 8,
    QUESTION_WORDS_MAX = 200,
    COLUMNS_PER_PHRASE_MAX = 6,
    VALUE_MAX_BYTES = 160,
    BUCKET_LOAD = 2,
};

/* The hash stands in for the folded value, which would double the index's size. */
typedef struct {
    uint64_t hash;
    value_match match;
    size_t next; /* in its bucket, counted from 1; 0 ends the chain */
} entry;

struct value_index {
    buffer entries;
    size_t *buckets;
    size_t bucket_count;
};

/* FNV-1a. */
static uint64_t hash_of(const char *text, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
    return hash;
}

/* Numbers, single letters and words such as "in" match by chance. */
static bool is_telling(const char *words)
{
    return strlen(words) > 1 && words[strspn(words, "0123456789 ")] && word_weight(words) > 0;
}

static void add_column(value_index *self, size_t table, const catalog_column *column)
{
    const text_list *const lists[] = {&column->samples, &column->values, &column->labels};
    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        for (size_t i = 0; i < lists[l]->count; i++) {
            const char *value = lists[l]->items[i];
            if (strlen(value) > VALUE_MAX_BYTES)
                continue;
            AUTO_FREE char *words = words_fold(value);
            entry added = {hash_of(words, strlen(words)), {table, column, value}, 0};
            if (is_telling(words))
                buffer_append(&self->entries, &added, sizeof added);
        }
    }
    fiber_breathe();
}

value_index *value_index_new(const source_catalog *catalog)
{
    value_index *self = NEW(value_index);
    for (size_t table = 0; catalog && table < catalog->tables.count; table++) {
        const catalog_table *each = &catalog->tables.items[table];
        for (size_t i = 0; i < each->columns.count; i++)
            add_column(self, table, &each->columns.items[i]);
    }
    entry *entries = (entry *)self->entries.data;
    size_t count = self->entries.size / sizeof(entry);
    self->bucket_count = count / BUCKET_LOAD + 1;
    self->buckets = memory_new(self->bucket_count, sizeof(size_t));
    for (size_t place = count; place > 0; place--) {
        size_t *bucket = &self->buckets[entries[place - 1].hash % self->bucket_count];
        entries[place - 1].next = *bucket;
        *bucket = place;
    }
    return self;
}

void value_index_destroy(value_index **self)
{
    if (!*self)
        return;
    buffer_release(&(*self)->entries);
    free((*self)->buckets);
    free(*self);
    *self = NULL;
}

static bool is_listed(const value_matches *found, const value_match *match)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].column == match->column &&
            text_equal(found->items[i].value, match->value))
            return true;
    return false;
}

static void match_phrase(const value_index *self, const char *phrase, size_t size,
                         value_matches *found)
{
    const entry *entries = (const entry *)self->entries.data;
    uint64_t hash = hash_of(phrase, size);
    size_t most = found->count + COLUMNS_PER_PHRASE_MAX;
    size_t place = self->buckets[hash % self->bucket_count];
    for (; place && found->count < most && found->count < VALUE_MATCHES_MAX;
         place = entries[place - 1].next) {
        const entry *each = &entries[place - 1];
        if (each->hash == hash && !is_listed(found, &each->match))
            found->items[found->count++] = each->match;
    }
}

void value_index_match(const value_index *self, const char *question, value_matches *found)
{
    AUTO_FREE char *words = words_fold(question);
    /* Where each word starts, and where one after the last would. */
    const char *starts[QUESTION_WORDS_MAX + 1] = {words};
    size_t count = 0;
    for (bool more = words[0]; more && count < QUESTION_WORDS_MAX; count++) {
        const char *end = strchrnul(starts[count], ' ');
        starts[count + 1] = end + 1;
        more = *end;
    }
    for (size_t length = PHRASE_WORDS_MAX; length > 0; length--) {
        for (size_t first = 0; first + length <= count; first++) {
            size_t size = (size_t)(starts[first + length] - starts[first] - 1);
            match_phrase(self, starts[first], size, found);
            if (size > 3 && starts[first][size - 1] == 's')
                match_phrase(self, starts[first], size - 1, found);
        }
    }
}
