#include "planner/context/examples.h"
#include "common/json.h"
#include "common/memory.h"
#include "planner/context/index_cache.h"
#include "planner/context/text_index.h"
#include "planner/context/words.h"
#include "planner/dialect.h"
#include "planner/excerpt.h"
#include "planner/options.h"
#include <math.h>

enum { QUESTION_MAX_BYTES = 1000, EXAMPLE_MAX_BYTES = 6000, SIBLINGS_MAX = 32 };

typedef struct {
    json_t *examples;
    text_index *words;
    vector_index *meanings;
} example_index;

/* The best so far, in order. Each example is a reference. */
typedef struct {
    json_t *examples[EXAMPLES_MAX];
    float scores[EXAMPLES_MAX];
    size_t count;
    size_t most;
} shortlist;

static void *build(job *asker, const json_t *source)
{
    json_auto_t *notes = job_document(asker, source, "notes");
    if (!notes)
        return NULL;
    example_index *self = NEW(example_index);
    self->examples = json_incref(field(notes, "examples"));
    self->words = text_index_new();
    json_t *questions = json_array();
    for (size_t i = 0; i < json_array_size(self->examples); i++) {
        const char *question = field_text_or(json_array_get(self->examples, i), "question", "");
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
    json_decref(self->examples);
    free(self);
}

static void offer(shortlist *best, json_t *example, float score)
{
    if (best->count == best->most) {
        if (score <= best->scores[best->count - 1])
            return;
        json_decref(best->examples[--best->count]);
    }
    size_t place = best->count++;
    for (; place > 0 && best->scores[place - 1] < score; place--) {
        best->examples[place] = best->examples[place - 1];
        best->scores[place] = best->scores[place - 1];
    }
    best->examples[place] = json_incref(example);
    best->scores[place] = score;
}

/* Common words such as "how many" tell a query's shape. An example that shares only those scores
 * below zero, and so takes only a place that the others leave. One that shares none gets -inf. */
static void score_by_words(const example_index *index, const char *question, float *scores)
{
    size_t count = json_array_size(index->examples);
    AUTO_FREE float *common = memory_new(count + 1, sizeof(float));
    text_index_score(index->words, question, scores);
    text_index_score_common_words(index->words, question, common);
    for (size_t i = 0; i < count; i++)
        if (scores[i] <= 0)
            scores[i] = common[i] > 0 ? -1 / common[i] : -INFINITY;
}

static void search_source(job *asker, const json_t *source, const char *question,
                          lazy_vector *meaning, shortlist *best)
{
    static const index_kind kind = {.build = build, .destroy = destroy};
    if (privacy_of(source) == PRIVACY_SCHEMA || !field_text_or(source, "notes", "")[0])
        return;
    example_index *index = index_cache_borrow(asker, source, &kind);
    if (!index)
        return;
    /* Any example of this database teaches its schema. Another's must have something in common. */
    bool is_own = source == asker->source;
    size_t count = json_array_size(index->examples);
    bool takes_all = count == 0 || (is_own && count <= best->most);
    AUTO_FREE float *scores = memory_new(count + 1, sizeof(float));
    bool by_meaning =
        !takes_all && vector_index_search(index->meanings, asker, source, meaning, scores);
    if (!by_meaning)
        score_by_words(index, question, scores);
    float unrelated = by_meaning ? 0 : -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (is_own || scores[i] > unrelated)
            offer(best, json_array_get(index->examples, i), scores[i]);
    index_cache_give_back(index);
}

static void append_example(buffer *out, const json_t *example, const char *label,
                           const dialect *language)
{
    buffer_printf(out, "%s: ", label);
    excerpt_append_line(out, field_text_or(example, "question", ""), QUESTION_MAX_BYTES);
    if (field_text_or(example, "evidence", "")[0]) {
        buffer_append_text(out, "\nHint: ");
        excerpt_append_line(out, field_text(example, "evidence"), QUESTION_MAX_BYTES);
    }
    AUTO_BUFFER buffer answer = {0};
    if (field(example, "plan"))
        json_append(&answer, field(example, "plan"));
    else
        buffer_append_text(&answer, field_text_or(example, "sql", ""));
    buffer_printf(out, "\n```%s\n", field(example, "plan") ? "json" : language->fence);
    excerpt_append(out, buffer_text(&answer), EXAMPLE_MAX_BYTES);
    buffer_append_text(out, "\n```\n");
}

/* The nearest goes last, next to the question. */
static void append_shortlist(buffer *out, const shortlist *best, const char *label,
                             const dialect *language)
{
    for (size_t place = best->count; place > 0; place--) {
        append_example(out, best->examples[place - 1], label, language);
        json_decref(best->examples[place - 1]);
    }
}

example_count examples_append(buffer *out, job *asker, const json_t *siblings, const char *question,
                              lazy_vector *meaning, size_t most)
{
    if (most == 0)
        return (example_count){0};
    shortlist own = {.most = most};
    search_source(asker, asker->source, question, meaning, &own);

    const dialect *language = dialect_of(asker->source);
    shortlist borrowed = {.most = most - own.count};
    for (size_t i = 0; borrowed.most > 0 && i < json_array_size(siblings) && i < SIBLINGS_MAX;
         i++) {
        const json_t *sibling = json_array_get(siblings, i);
        const dialect *other = dialect_of(sibling);
        if (other == language || (other->is_sql && language->is_sql))
            search_source(asker, sibling, question, meaning, &borrowed);
    }
    append_shortlist(out, &borrowed, "Example from another database", language);
    append_shortlist(out, &own, "Example", language);
    return (example_count){own.count, borrowed.count};
}
