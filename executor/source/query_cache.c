#include "executor/source/query_cache.h"
#include "common/text.h"
#include <stdlib.h>
#include <string.h>

static void *take_at(query_cache *self, size_t index)
{
    query_cache_place *place = &self->places[index];
    void *value = place->value;
    free(place->text);
    self->count--;
    memmove(place, place + 1, (self->count - index) * sizeof *place);
    return value;
}

void *query_cache_take(query_cache *self, const char *text)
{
    for (size_t i = self->count; i-- > 0;)
        if (strcmp(self->places[i].text, text) == 0)
            return take_at(self, i);
    return NULL;
}

void query_cache_put(query_cache *self, const char *text, void *value, query_cache_discard *discard)
{
    if (strlen(text) > QUERY_CACHE_TEXT_MAX_BYTES) {
        discard(value);
        return;
    }
    if (self->count == QUERY_CACHE_PLACES)
        discard(take_at(self, 0));
    self->places[self->count++] = (query_cache_place){text_copy(text), value};
}

void query_cache_clear(query_cache *self, query_cache_discard *discard)
{
    while (self->count > 0)
        discard(take_at(self, self->count - 1));
}
