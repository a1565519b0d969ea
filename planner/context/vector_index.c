#include "planner/context/vector_index.h"
#include "common/memory.h"
#include "common/settings.h"
#include "planner/provider/embed.h"

struct vector_index {
    json_t *texts;
    bytes **vectors;
    bool is_filled;
    fiber_lock filling;
};

vector_index *vector_index_new(json_t *texts)
{
    vector_index *self = NEW(vector_index);
    self->texts = texts;
    self->vectors = (bytes **)memory_new(json_array_size(texts) + 1, sizeof(bytes *));
    return self;
}

void vector_index_destroy(vector_index **self)
{
    if (!*self)
        return;
    for (size_t i = 0; i < json_array_size((*self)->texts); i++)
        bytes_release(&(*self)->vectors[i]);
    free((void *)(*self)->vectors);
    json_decref((*self)->texts);
    free(*self);
    *self = NULL;
}

static bool fill(vector_index *self, job *asker, const source_info *source)
{
    if (self->is_filled)
        return true;
    if (!fiber_lock_take(&self->filling))
        return false;
    if (!self->is_filled && embeddings_available())
        self->is_filled = embed_texts(asker, source, self->texts, self->vectors);
    fiber_lock_release(&self->filling);
    return self->is_filled;
}

static bool embed_question(job *asker, lazy_vector *question)
{
    if (question->vector)
        return true;
    json_auto_t *texts = json_pack("[s]", question->text);
    const source_info *cache = setting_on("llm_cache") ? asker->input.source : NULL;
    return embed_texts(asker, cache, texts, &question->vector);
}

bool vector_index_search(vector_index *self, job *asker, const source_info *source,
                         lazy_vector *question, float *scores)
{
    if (!question->text || !embeddings_available() || !fill(self, asker, source) ||
        !embed_question(asker, question))
        return false;
    for (size_t i = 0; i < json_array_size(self->texts); i++) {
        scores[i] = vector_similarity(self->vectors[i], question->vector);
        fiber_breathe();
    }
    return true;
}
