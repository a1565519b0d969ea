#include "planner/context/glossary.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/stems.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include "planner/fiber.h"
#include <ctype.h>

enum {
    /* Other words that may stand among a term's: "leads created in March 2026 qualify". */
    GAP_IN_QUESTION = 6,
    GAP_IN_DEFINITION = 2,
    ACRONYM_MIN_BYTES = 3,
    ACRONYM_MAX_BYTES = 6,
    TELLING_WORD_MIN_BYTES = 5,
    TERMS_PER_TELLING_WORD_MAX = 2,
    READ_MAX_BYTES = 8000,
};

typedef struct {
    const note_term *term;
    text_list phrases;  /* as stems: the term, its synonyms, and what an acronym stands for */
    text_list acronyms; /* in capitals, of the phrases of three words or more */
} entry;

struct glossary {
    LIST_OF(entry) entries;
};

static bool is_acronym(const char *text)
{
    size_t size = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return !text[size] && size >= ACRONYM_MIN_BYTES && size <= ACRONYM_MAX_BYTES;
}

/* The size of the run of words at `words` whose initials spell the acronym, or 0. Little words
 * may give a letter or not, as in COGS and CPL. */
static size_t size_spelling(const char *acronym, const char *words)
{
    const char *at = words;
    for (; *acronym && *at; at += *at == ' ') {
        AUTO_FREE char *word = text_copy_size(at, strcspn(at, " "));
        if (toupper((unsigned char)*at) == *acronym)
            acronym++;
        else if (at == words || word_weight(word) == 1)
            return 0;
        at += strlen(word);
    }
    return *acronym ? 0 : (size_t)(at - words) - (at[-1] == ' ');
}

static void add_phrase(entry *self, const char *words)
{
    AUTO_FREE char *stems = stems_of_phrase(words);
    if (stems[0])
        text_list_add(&self->phrases, stems);
    AUTO_BUFFER buffer initials = {0};
    for (const char *at = words; *at; at++)
        if (at == words || at[-1] == ' ')
            buffer_append_char(&initials, (char)toupper((unsigned char)*at));
    if (is_acronym(buffer_text(&initials)))
        text_list_add(&self->acronyms, initials.data);
}

/* An owner who writes "MRR: monthly recurring revenue, which..." has given a synonym. */
static void add_expansion(entry *self, const char *acronym)
{
    AUTO_FREE char *meaning = words_fold(or_empty(self->term->meaning));
    for (char *at = meaning; *at; at++) {
        size_t size = at == meaning || at[-1] == ' ' ? size_spelling(acronym, at) : 0;
        if (size > 0) {
            at[size] = '\0';
            add_phrase(self, at);
            return;
        }
    }
}

static void add_name(entry *self, const char *name)
{
    AUTO_FREE char *words = words_fold(name);
    add_phrase(self, words);
    if (is_acronym(name))
        add_expansion(self, name);
}

glossary *glossary_new(const source_notes *notes)
{
    glossary *self = NEW(glossary);
    for (size_t i = 0; i < notes->glossary.count; i++) {
        entry *added = LIST_ADD(&self->entries);
        added->term = &notes->glossary.items[i];
        add_name(added, or_empty(added->term->term));
        for (size_t s = 0; s < added->term->synonyms.count; s++)
            add_name(added, added->term->synonyms.items[s]);
        fiber_breathe();
    }
    return self;
}

void glossary_destroy(glossary **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < (*self)->entries.count; i++) {
        text_list_release(&(*self)->entries.items[i].phrases);
        text_list_release(&(*self)->entries.items[i].acronyms);
    }
    free((*self)->entries.items);
    free(*self);
    *self = NULL;
}

static bool has_in_capitals(const char *text, const char *acronym)
{
    for (const char *at = text; (at = strstr(at, acronym)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isupper((unsigned char)at[strlen(acronym)]))
            return true;
    return false;
}

static bool is_used(const entry *self, const char *text, const char *stems, size_t gap)
{
    for (size_t i = 0; i < self->phrases.count; i++)
        if (stems_hold(stems, self->phrases.items[i], gap))
            return true;
    for (size_t i = 0; i < self->acronyms.count; i++)
        if (has_in_capitals(text, self->acronyms.items[i]))
            return true;
    return false;
}

static void add_found(found_terms *found, const note_term *term, bool is_sure)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->items[i].term == term)
            return;
    if (found->count < TERMS_FOUND_MAX)
        found->items[found->count++] = (found_term){term, is_sure};
}

static char *stems_of_text(const char *text)
{
    AUTO_FREE char *start = text_copy_size(text, strnlen(text, READ_MAX_BYTES));
    AUTO_FREE char *words = words_fold(start);
    return stems_of(words);
}

static void find_in(const glossary *self, const char *text, size_t gap, bool is_sure,
                    found_terms *found)
{
    AUTO_FREE char *stems = stems_of_text(text);
    for (size_t i = 0; i < self->entries.count; i++)
        if (is_used(&self->entries.items[i], text, stems, gap))
            add_found(found, self->entries.items[i].term, is_sure);
    fiber_breathe();
}

/* The list grows as it is read, and a term joins it once, so a circle of definitions ends. */
static void find_in_definitions(const glossary *self, size_t first, found_terms *found)
{
    for (size_t i = first; i < found->count; i++) {
        found_term each = found->items[i];
        find_in(self, or_empty(each.term->meaning), GAP_IN_DEFINITION, each.is_sure, found);
    }
}

static bool names_something(table_index *names, const char *word)
{
    const word_hits *hits = table_index_find(names, word, false);
    for (size_t i = 0; i < hits->count; i++)
        if (hits->items[i].is_in_name)
            return true;
    return false;
}

/* A word that the schema does not explain, and that only one or two terms have. */
static void find_by_word(const glossary *self, const char *word, table_index *names,
                         found_terms *found)
{
    AUTO_FREE char *stem = stems_of(word);
    const note_term *holders[TERMS_PER_TELLING_WORD_MAX];
    size_t count = 0;
    for (size_t i = 0; i < self->entries.count; i++) {
        const entry *each = &self->entries.items[i];
        if (each->phrases.count == 0 || !stems_hold(each->phrases.items[0], stem, 0))
            continue;
        if (count == TERMS_PER_TELLING_WORD_MAX)
            return;
        holders[count++] = each->term;
    }
    for (size_t i = 0; i < count; i++)
        for (size_t f = 0; f < found->count; f++)
            if (found->items[f].is_sure && found->items[f].term == holders[i])
                return;
    for (size_t i = 0; i < count && !names_something(names, word); i++)
        add_found(found, holders[i], false);
}

found_terms glossary_find(const glossary *self, const char *question, table_index *names)
{
    found_terms found = {0};
    if (self->entries.count == 0)
        return found;
    find_in(self, question, GAP_IN_QUESTION, true, &found);
    find_in_definitions(self, 0, &found);

    size_t sure = found.count;
    AUTO_FREE char *start = text_copy_size(question, strnlen(question, READ_MAX_BYTES));
    AUTO_FREE char *words = words_fold(start);
    char *rest = words;
    for (const char *word; (word = words_next(&rest)); fiber_breathe())
        if (strlen(word) >= TELLING_WORD_MIN_BYTES && word_weight(word) == 1)
            find_by_word(self, word, names, &found);
    find_in_definitions(self, sure, &found);
    return found;
}
