#include "planner/provider/embed.h"
#include "common/clock.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "planner/prompt.h"
#include "planner/provider/cache.h"
#include "planner/provider/call.h"
#include "planner/provider/listing.h"
#include <math.h>

/* A batch fits the smallest limits among the providers. */
enum { BATCH_TEXTS_MAX = 64, BATCH_MAX_BYTES = 32 << 10 };
enum { REST_MS = 60000, DIMENSIONS_MAX = 16384, LANES = 32 };

/* Texts that lack a vector. */
typedef struct {
    size_t count;
    const char *texts[CACHE_KEYS_MAX];
    bytes **vectors[CACHE_KEYS_MAX];
    digest keys[CACHE_KEYS_MAX];
} wanted;

typedef struct {
    job *asker;
    const source_info *source;
    model *target;
    bool is_probe;
    size_t embedded;
    int64_t tokens;
    size_t batch_size;
    bytes *batch[BATCH_TEXTS_MAX];
} embedding;

bool embeddings_available(void)
{
    const model *target = model_for_embeddings();
    return target && clock_monotonic_ms() >= target->resting_until_ms;
}

/* A float that scales the vector to length 1, and then the components, padded to whole lanes. */
static bytes *quantise(const json_t *numbers)
{
    size_t count = json_array_size(numbers);
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(json_number_value(json_array_get(numbers, i))));
    size_t size = sizeof(float) + (count + LANES - 1) / LANES * LANES;
    AUTO_FREE int8_t *packed = memory_new(size, 1);
    double squares = 0;
    for (size_t i = 0; largest > 0 && i < count; i++) {
        double component =
            round(json_number_value(json_array_get(numbers, i)) / largest * INT8_MAX);
        packed[sizeof(float) + i] = (int8_t)component;
        squares += component * component;
    }
    float scale = squares > 0 ? (float)(1 / sqrt(squares)) : 0;
    memcpy(packed, &scale, sizeof scale);
    return bytes_copy(packed, size);
}

static float scale_of(const bytes *vector)
{
    float scale = 0;
    memcpy(&scale, bytes_data(vector), sizeof scale);
    return scale;
}

float vector_similarity(const bytes *left, const bytes *right)
{
    size_t size = bytes_size(left);
    if (size != bytes_size(right) || size < sizeof(float))
        return 0;
    const int8_t *a = (const int8_t *)bytes_data(left);
    const int8_t *b = (const int8_t *)bytes_data(right);
    int32_t product = 0;
    /* The inner loop's fixed length lets the compiler use vector instructions. */
    for (size_t start = sizeof(float); start + LANES <= size; start += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            product += a[start + lane] * b[start + lane];
    return (float)product * scale_of(left) * scale_of(right);
}

static bool read_batch(void *reader, const json_t *body, const buffer *text, fault *problem)
{
    embedding *self = reader;
    json_auto_t *lists = self->target->provider->format->read_embeddings(body);
    bool is_whole = json_array_size(lists) == self->batch_size;
    for (size_t i = 0; is_whole && i < self->batch_size; i++) {
        size_t dimensions = json_array_size(json_array_get(lists, i));
        is_whole = dimensions > 0 && dimensions <= DIMENSIONS_MAX;
    }
    if (!is_whole)
        return fault_set(problem, FAULT_BAD_REPLY, "it is not one vector for each text: %.100s",
                         buffer_text(text));
    for (size_t i = 0; i < self->batch_size; i++)
        self->batch[i] = quantise(json_array_get(lists, i));
    return true;
}

static bool report_fault(const embedding *self, const fault *problem)
{
    if (problem->class == FAULT_STOPPED)
        return false;
    self->target->resting_until_ms = clock_monotonic_ms() + REST_MS;
    AUTO_BUFFER buffer sentence = {0};
    listing_describe_fault(&sentence, problem, self->target);
    log_write(LEVEL_WARNING, task_run_id(self->asker->task),
              "Retrieval goes by words alone for a minute: embedding with %s at %s failed: %s",
              model_label(self->target), self->target->server, fault_name(problem->class));
    return fail(&self->asker->why, KIND_PROVIDER_ERROR, "%s", buffer_text(&sentence));
}

/* Embeds as many texts from `first` on as make a batch. */
static bool embed_batch(embedding *self, const wanted *missing, size_t first)
{
    json_t *input = json_array();
    size_t size = 0;
    for (size_t i = first;
         i < missing->count && i - first < BATCH_TEXTS_MAX && size < BATCH_MAX_BYTES; i++) {
        json_array_append_new(input, json_string(missing->texts[i]));
        size += strlen(missing->texts[i]);
    }
    self->batch_size = json_array_size(input);
    json_auto_t *document = json_pack("{s:s*, s:o}", "model", self->target->name, "input", input);
    AUTO_BUFFER buffer body = {0};
    json_append(&body, document);

    model_call call = {
        .target = self->target,
        .path = self->target->provider->format->embedding_path,
        .body = &body,
        .is_probe = self->is_probe,
        .read = read_batch,
        .reader = self,
    };
    fault problem = {0};
    if (!model_call_run(self->asker, &call, &problem))
        return report_fault(self, &problem);
    for (size_t i = 0; i < self->batch_size; i++)
        *missing->vectors[first + i] = self->batch[i];
    if (self->source)
        cache_put(self->asker, self->source, missing->keys + first, self->batch, self->batch_size);
    self->embedded += self->batch_size;
    self->tokens += tokens_in_bytes(size);
    return true;
}

/* Fills what the cache has, and leaves only the rest in the list. */
static void take_cached(const embedding *self, wanted *missing)
{
    AUTO_MESSAGE message *found =
        cache_get(self->asker, self->source, missing->keys, missing->count);
    size_t left = 0;
    for (size_t i = 0; i < missing->count; i++) {
        bytes *vector = found ? message_part(found, i) : NULL;
        if (bytes_size(vector) > 0) {
            *missing->vectors[i] = bytes_retain(vector);
            continue;
        }
        missing->texts[left] = missing->texts[i];
        missing->vectors[left] = missing->vectors[i];
        missing->keys[left++] = missing->keys[i];
    }
    missing->count = left;
}

static bool fill(embedding *self, wanted *missing)
{
    if (self->source && missing->count > 0)
        take_cached(self, missing);
    for (size_t first = 0; first < missing->count; first += self->batch_size)
        if (!embed_batch(self, missing, first))
            return false;
    missing->count = 0;
    return true;
}

bool embed_texts(job *asker, const source_info *source, const json_t *texts, bytes **vectors)
{
    int64_t started_us = clock_monotonic_us();
    embedding self = {.asker = asker, .source = source, .target = model_for_embeddings()};
    AUTO_FREE wanted *missing = NEW(wanted);
    bool filled = true;
    for (size_t i = 0; filled && i < json_array_size(texts); i++) {
        if (vectors[i])
            continue;
        const char *text = json_string_value(json_array_get(texts, i));
        missing->texts[missing->count] = text;
        missing->vectors[missing->count] = &vectors[i];
        missing->keys[missing->count++] = cache_key("embedding 1", self.target, text);
        if (missing->count == CACHE_KEYS_MAX)
            filled = fill(&self, missing);
    }
    filled = filled && fill(&self, missing);

    json_t *stage = job_add_stage(asker, "embed", started_us);
    field_set_text(stage, "provider", self.target->provider->name);
    field_set_text(stage, "model", model_label(self.target));
    field_set_integer(stage, "texts", (int64_t)self.embedded);
    field_set_integer(stage, "input_tokens", self.tokens);
    field_set_flag(stage, "cache_hit", filled && self.embedded == 0);
    if (!filled)
        field_set_text(stage, "problem", asker->why.message);
    return filled;
}

bool embed_probe(job *asker)
{
    embedding self = {.asker = asker, .target = model_for_embeddings(), .is_probe = true};
    AUTO_BYTES bytes *vector = NULL;
    AUTO_FREE wanted *missing = NEW(wanted);
    missing->count = 1;
    missing->texts[0] = "ready";
    missing->vectors[0] = &vector;
    return fill(&self, missing);
}
