#include "executor/source/shelf.h"
#include "common/text.h"
#include <stdlib.h>
#include <string.h>

static void *take_at(shelf *self, size_t index)
{
    shelf_place *place = &self->places[index];
    void *value = place->value;
    free(place->text);
    self->count--;
    memmove(place, place + 1, (self->count - index) * sizeof *place);
    return value;
}

void *shelf_take(shelf *self, const char *text)
{
    for (size_t i = self->count; i-- > 0;)
        if (strcmp(self->places[i].text, text) == 0)
            return take_at(self, i);
    return NULL;
}

void shelf_put(shelf *self, const char *text, void *value, shelf_discard *discard)
{
    if (strlen(text) > SHELF_TEXT_MAX_BYTES) {
        discard(value);
        return;
    }
    if (self->count == SHELF_PLACES)
        discard(take_at(self, 0));
    self->places[self->count++] = (shelf_place){text_copy(text), value};
}

void shelf_clear(shelf *self, shelf_discard *discard)
{
    while (self->count > 0)
        discard(take_at(self, self->count - 1));
}
