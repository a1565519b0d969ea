#include "planner/context/text_index.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include "planner/fiber.h"
#include <sqlite3.h>

enum { TERMS_MAX = 400, REMEMBERED_MAX_BYTES = 8 << 20, ENTRY_OVERHEAD_BYTES = 128 };

typedef struct {
    uint32_t document;
    float score;
} posting;

struct text_index {
    sqlite3 *database;
    sqlite3_stmt *insert;
    sqlite3_stmt *search;
    int64_t count;
    /* BM25 is a sum over terms, so each term's scores are worked out once: a buffer of postings. */
    zhashx_t *remembered;
    size_t remembered_bytes;
};

/* These statements are fixed and the database is in memory, so only memory can run out. */
static void require(int status)
{
    if (status != SQLITE_OK && status != SQLITE_DONE)
        abort();
}

static void destroy_postings(void **postings)
{
    buffer_release(*postings);
    free(*postings);
}

text_index *text_index_new(void)
{
    text_index *self = NEW(text_index);
    self->remembered = zhashx_new();
    zhashx_set_destructor(self->remembered, destroy_postings);
    require(sqlite3_open(":memory:", &self->database));
    require(sqlite3_exec(self->database,
                         "CREATE VIRTUAL TABLE words USING fts5(title, body, content='', "
                         "tokenize='porter ascii'); BEGIN",
                         NULL, NULL, NULL));
    require(sqlite3_prepare_v2(self->database,
                               "INSERT INTO words(rowid, title, body) VALUES (?, ?, ?)", -1,
                               &self->insert, NULL));
    require(sqlite3_prepare_v2(self->database,
                               "SELECT rowid, -bm25(words, 3, 1) FROM words WHERE words MATCH ?",
                               -1, &self->search, NULL));
    return self;
}

void text_index_destroy(text_index **self)
{
    if (!*self)
        return;
    sqlite3_finalize((*self)->insert);
    sqlite3_finalize((*self)->search);
    sqlite3_close((*self)->database);
    zhashx_destroy(&(*self)->remembered);
    free(*self);
    *self = NULL;
}

void text_index_add(text_index *self, const char *title, const char *body)
{
    sqlite3_bind_int64(self->insert, 1, self->count++);
    sqlite3_bind_text(self->insert, 2, title, -1, SQLITE_TRANSIENT);
    sqlite3_bind_text(self->insert, 3, body, -1, SQLITE_TRANSIENT);
    require(sqlite3_step(self->insert));
    sqlite3_reset(self->insert);
    fiber_breathe();
}

static const buffer *postings_of(text_index *self, const char *term)
{
    buffer *postings = zhashx_lookup(self->remembered, term);
    if (postings)
        return postings;
    if (!sqlite3_get_autocommit(self->database))
        require(sqlite3_exec(self->database, "COMMIT", NULL, NULL, NULL));
    postings = NEW(buffer);
    AUTO_FREE char *quoted = text_format("\"%s\"", term);
    sqlite3_bind_text(self->search, 1, quoted, -1, SQLITE_TRANSIENT);
    while (sqlite3_step(self->search) == SQLITE_ROW) {
        posting found = {(uint32_t)sqlite3_column_int(self->search, 0),
                         (float)sqlite3_column_double(self->search, 1)};
        buffer_append(postings, &found, sizeof found);
    }
    sqlite3_reset(self->search);

    self->remembered_bytes += postings->size + strlen(term) + ENTRY_OVERHEAD_BYTES;
    if (self->remembered_bytes > REMEMBERED_MAX_BYTES) {
        zhashx_purge(self->remembered);
        self->remembered_bytes = 0;
    }
    zhashx_insert(self->remembered, term, postings);
    return postings;
}

/* Each term's weight. Neighbouring words are also joined, for names such as zipcode. */
static json_t *terms_of(const char *question)
{
    json_t *terms = json_object();
    AUTO_FREE char *words = words_split_names(question);
    char *rest = words;
    const char *previous = NULL;
    for (const char *word; json_object_size(terms) < TERMS_MAX && (word = words_next(&rest));) {
        float weight = word_weight(word);
        if (weight == 0)
            continue;
        field_set_number(terms, word, weight);
        if (previous) {
            AUTO_FREE char *joined = text_format("%s%s", previous, word);
            field_set_number(terms, joined, 1);
        }
        previous = word;
    }
    return terms;
}

static json_t *common_terms_of(const char *question)
{
    json_t *terms = json_object();
    AUTO_FREE char *words = words_fold(question);
    char *rest = words;
    for (const char *word; (word = words_next(&rest));)
        if (word_weight(word) == 0)
            field_set_number(terms, word, 1);
    return terms;
}

static void score_terms(text_index *self, json_t *terms, float *scores)
{
    const char *term = NULL;
    json_t *weight = NULL;
    json_object_foreach (terms, term, weight) {
        const buffer *postings = postings_of(self, term);
        const posting *each = (const posting *)postings->data;
        float factor = (float)json_number_value(weight);
        for (size_t i = 0; i < postings->size / sizeof(posting); i++)
            scores[each[i].document] += each[i].score * factor;
        fiber_breathe();
    }
}

void text_index_score(text_index *self, const char *question, float *scores)
{
    json_auto_t *terms = terms_of(question);
    score_terms(self, terms, scores);
}

void text_index_score_common_words(text_index *self, const char *question, float *scores)
{
    json_auto_t *terms = common_terms_of(question);
    score_terms(self, terms, scores);
}
