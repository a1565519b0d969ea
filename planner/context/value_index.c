#include "common/memory.h"
#include "common/text.h"
#include "planner/context/spelling.h"
#include "planner/context/value_store.h"
#include "planner/context/words.h"
#include "planner/fiber.h"

enum { VALUE_MAX_BYTES = 160, VALUES_PER_BREATH = 1000 };

uint32_t phrase_hash(const char *words, size_t size)
{
    char joined[VALUE_MAX_BYTES];
    size_t kept = 0;
    for (size_t i = 0; i < size && kept < sizeof joined; i++)
        if (words[i] != ' ')
            joined[kept++] = words[i];
    return text_hash(joined, kept);
}

/* Numbers, single letters and words such as "in" match by chance. */
static bool is_telling(const char *words)
{
    return strlen(words) > 1 && words[strspn(words, "0123456789 ")] && word_weight(words) > 0;
}

static void add_words(postings *to, const char *words, size_t size, uint32_t item)
{
    for (const char *at = words; at < words + size; at += strcspn(at, " ") + 1)
        postings_add(to, text_hash(at, strcspn(at, " ")), item);
}

static size_t count_words(const char *words)
{
    size_t count = 1;
    for (; *words; words++)
        count += *words == ' ';
    return count;
}

/* It belongs to the origin that was added last. */
static void add_value(value_index *self, const char *value)
{
    if (strlen(value) > VALUE_MAX_BYTES)
        return;
    AUTO_FREE char *words = spelling_of(value);
    if (!is_telling(words))
        return;
    uint32_t item = (uint32_t)self->entries.count;
    *LIST_ADD(&self->entries) = (value_entry){value, self->origins.count - 1};
    size_t core_size = spelling_core_size(words);
    postings_add(&self->by_phrase, phrase_hash(words, strlen(words)), item);
    if (words[core_size])
        postings_add(&self->by_phrase, phrase_hash(words, core_size), item);
    if (memchr(words, ' ', core_size) && count_words(words) <= VALUE_WORDS_MAX)
        add_words(&self->by_word, words, core_size, item);
    if (item % VALUES_PER_BREATH == 0)
        fiber_breathe();
}

static void add_values(value_index *self, const text_list *values)
{
    for (size_t i = 0; i < values->count; i++)
        add_value(self, values->items[i]);
}

static void add_schema_words(value_index *self, const char *name)
{
    AUTO_FREE char *parts = words_split_names(name);
    AUTO_FREE char *words = spelling_of(parts);
    add_words(&self->schema_words, words, strlen(words), 0);
}

static void add_column(value_index *self, size_t table, const catalog_column *column)
{
    add_schema_words(self, column->name);
    *LIST_ADD(&self->origins) = (value_origin){.table = table, .column = column};
    add_values(self, &column->labels);
    if (column->paths.count == 0 && !column->layout) {
        add_values(self, &column->samples);
        add_values(self, &column->values);
    }
    for (size_t i = 0; i < column->paths.count; i++) {
        const catalog_path *path = &column->paths.items[i];
        *LIST_ADD(&self->origins) = (value_origin){.table = table, .column = column, .path = path};
        add_values(self, &path->values);
    }
    fiber_breathe();
}

/* Names of a column that the catalog does not show are passed over. */
static void add_names(value_index *self, const source_catalog *catalog, const catalog_names *names)
{
    const catalog_table *entry = catalog_find_table(catalog, names->table);
    const catalog_column *column = entry ? catalog_find_column(entry, names->column) : NULL;
    if (!column || column->is_secret || !names->lines)
        return;
    char *rest = text_copy(names->lines);
    *LIST_ADD(&self->origins) = (value_origin){(size_t)(entry - catalog->tables.items), column,
                                               .is_large = true, .lines = rest};
    while (rest)
        add_value(self, strsep(&rest, "\n"));
}

value_index *value_index_new(const source_catalog *catalog)
{
    value_index *self = NEW(value_index);
    for (size_t table = 0; catalog && table < catalog->tables.count; table++) {
        const catalog_table *each = &catalog->tables.items[table];
        add_schema_words(self, each->name);
        for (size_t i = 0; i < each->columns.count; i++)
            add_column(self, table, &each->columns.items[i]);
    }
    for (size_t i = 0; catalog && i < catalog->names.count; i++)
        add_names(self, catalog, &catalog->names.items[i]);
    postings_seal(&self->by_phrase);
    postings_seal(&self->by_word);
    postings_seal(&self->schema_words);
    return self;
}

void value_index_destroy(value_index **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->origins.count; i++)
        free((*self)->origins.items[i].lines);
    free((*self)->origins.items);
    free((*self)->entries.items);
    buffer_release(&(*self)->by_phrase.all);
    buffer_release(&(*self)->by_word.all);
    buffer_release(&(*self)->schema_words.all);
    free(*self);
    *self = NULL;
}
