#include "planner/context/examples.h"
#include "common/json.h"
#include "common/memory.h"
#include "planner/context/index_cache.h"
#include "planner/context/text_index.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include "proto/dialect.h"
#include "proto/request.h"
#include <assert.h>
#include <math.h>

enum { QUESTION_MAX_BYTES = 1000, EXAMPLE_MAX_BYTES = 6000, SIBLINGS_MAX = 32 };

typedef struct {
    source_notes notes;
    text_index *words;
    vector_index *meanings;
} example_index;

/* The best so far, in order. The examples belong to the indexes, which stay borrowed meanwhile. */
typedef struct {
    const note_example *examples[EXAMPLES_MAX];
    float scores[EXAMPLES_MAX];
    size_t count;
    size_t most;
    const example_index *indexes[SIBLINGS_MAX];
    size_t index_count;
} shortlist;

static void *build(job *asker, const source_info *source)
{
    source_notes notes;
    if (!job_notes(asker, source, &notes))
        return NULL;
    example_index *self = NEW(example_index);
    self->notes = notes;
    self->words = text_index_new();
    json_t *questions = json_array();
    for (size_t i = 0; i < notes.examples.count; i++) {
        const char *question = or_empty(notes.examples.items[i].question);
        AUTO_FREE char *words = words_split_names(question);
        text_index_add(self->words, "", words);
        AUTO_BUFFER buffer embedded = {0};
        excerpt_append(&embedded, question[0] ? question : "?", QUESTION_MAX_BYTES);
        json_array_append_new(questions, json_text(embedded.data, embedded.size));
    }
    self->meanings = vector_index_new(questions);
    return self;
}

static void destroy(void *index)
{
    example_index *self = index;
    text_index_destroy(&self->words);
    vector_index_destroy(&self->meanings);
    notes_release(&self->notes);
    free(self);
}

static void offer(shortlist *best, const note_example *example, float score)
{
    if (best->count == best->most) {
        if (score <= best->scores[best->count - 1])
            return;
        best->count--;
    }
    size_t place = best->count++;
    for (; place > 0 && best->scores[place - 1] < score; place--) {
        best->examples[place] = best->examples[place - 1];
        best->scores[place] = best->scores[place - 1];
    }
    best->examples[place] = example;
    best->scores[place] = score;
}

/* Common words such as "how many" tell a query's shape. An example that shares only those scores
 * below zero, and so takes only a place that the others leave. One that shares none gets -inf. */
static void score_by_words(const example_index *index, const char *question, float *scores)
{
    size_t count = index->notes.examples.count;
    AUTO_FREE float *common = memory_new(count + 1, sizeof(float));
    text_index_score(index->words, question, scores);
    text_index_score_common_words(index->words, question, common);
    for (size_t i = 0; i < count; i++)
        if (scores[i] <= 0)
            scores[i] = common[i] > 0 ? -1 / common[i] : -INFINITY;
}

static void search_source(job *asker, const source_info *source, lazy_vector *meaning,
                          shortlist *best)
{
    static const index_kind kind = {.build = build, .destroy = destroy};
    if (source->options.privacy == PRIVACY_LEVEL_SCHEMA || !source->notes[0])
        return;
    example_index *index = index_cache_borrow(asker, source, &kind);
    if (!index)
        return;
    assert(best->index_count < COUNT_OF(best->indexes));
    best->indexes[best->index_count++] = index;
    /* Any example of this database teaches its schema. Another's must have something in common. */
    bool is_own = source == asker->input.source;
    size_t count = index->notes.examples.count;
    bool takes_all = count == 0 || (is_own && count <= best->most);
    AUTO_FREE float *scores = memory_new(count + 1, sizeof(float));
    bool by_meaning =
        !takes_all && vector_index_search(index->meanings, asker, source, meaning, scores);
    if (!by_meaning)
        score_by_words(index, asker->input.question, scores);
    float unrelated = by_meaning ? 0 : -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (is_own || scores[i] > unrelated)
            offer(best, &index->notes.examples.items[i], scores[i]);
}

static void append_example(buffer *out, const note_example *example, const char *label,
                           const dialect *language)
{
    buffer_printf(out, "%s: ", label);
    excerpt_append_line(out, or_empty(example->question), QUESTION_MAX_BYTES);
    if (or_empty(example->evidence)[0]) {
        buffer_append_text(out, "\nHint: ");
        excerpt_append_line(out, example->evidence, QUESTION_MAX_BYTES);
    }
    AUTO_BUFFER buffer answer = {0};
    if (example->plan)
        json_append(&answer, example->plan);
    else
        buffer_append_text(&answer, or_empty(example->sql));
    buffer_printf(out, "\n```%s\n", example->plan ? "json" : language->fence);
    excerpt_append(out, buffer_text(&answer), EXAMPLE_MAX_BYTES);
    buffer_append_text(out, "\n```\n");
}

/* The nearest goes last, next to the question. */
static void append_shortlist(buffer *out, const shortlist *best, const char *label,
                             const dialect *language)
{
    for (size_t place = best->count; place > 0; place--)
        append_example(out, best->examples[place - 1], label, language);
}

static void give_back_indexes(shortlist *best)
{
    while (best->index_count > 0)
        index_cache_give_back(best->indexes[--best->index_count]);
}

static void search_siblings(job *asker, lazy_vector *meaning, shortlist *best)
{
    for (size_t i = 0; i < asker->input.siblings.count && i < SIBLINGS_MAX; i++) {
        const source_info *sibling = &asker->input.siblings.items[i];
        const dialect *other = dialect_or_sql(sibling->dialect);
        if (other == asker->language || (other->is_sql && asker->language->is_sql))
            search_source(asker, sibling, meaning, best);
    }
}

static void append_related_queries(buffer *out, const shortlist *best)
{
    for (size_t i = 0; i < best->count && best->scores[i] > 0; i++) {
        excerpt_append(out, or_empty(best->examples[i]->sql), EXAMPLE_MAX_BYTES);
        if (best->examples[i]->plan)
            json_append(out, best->examples[i]->plan);
        buffer_append_char(out, '\n');
    }
}

example_count examples_append(buffer *out, buffer *queries, job *asker, bool borrows,
                              lazy_vector *meaning, size_t most)
{
    assert(most <= EXAMPLES_MAX);
    if (most == 0)
        return (example_count){0};
    shortlist own = {.most = most};
    search_source(asker, asker->input.source, meaning, &own);
    shortlist borrowed = {.most = most - own.count};
    if (borrows && borrowed.most > 0)
        search_siblings(asker, meaning, &borrowed);

    append_shortlist(out, &borrowed, "Example from another database", asker->language);
    append_shortlist(out, &own, "Example", asker->language);
    append_related_queries(queries, &own);
    give_back_indexes(&borrowed);
    give_back_indexes(&own);
    return (example_count){own.count, borrowed.count};
}
