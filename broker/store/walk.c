#include "broker/store/walk.h"
#include "broker/base/names.h"
#include "common/memory.h"
#include <stdlib.h>

enum { PAGE_MEMBERS = 250 };

typedef struct {
    storage *store;
    short_text key;
    const walk_recipe *recipe;
    void *state;
} walk;

static void abandon(void *state)
{
    walk *self = state;
    if (self->recipe->abandon)
        self->recipe->abandon(self->state);
    free(self);
}

static void on_page(void *state, findings found);

static void read_page(walk *self, const char *after)
{
    store_range(self->store, CHANNEL_RECORDS, OP_RANGE, self->key.text, after, PAGE_MEMBERS);
    store_then(self->store, CHANNEL_RECORDS, (continuation){on_page, self, abandon});
}

static void on_page(void *state, findings found)
{
    walk *self = state;
    short_text member = {0};
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < found.count; i++) {
        member =
            short_format("%.*s", (int)bytes_size(found.values[i]), bytes_data(found.values[i]));
        goes_on = self->recipe->visit(self->state, member.text);
    }
    if (goes_on && found.count == PAGE_MEMBERS) {
        read_page(self, member.text);
        return;
    }
    self->recipe->finish(self->state);
    free(self);
}

void walk_index(storage *store, const char *key, const char *after, const walk_recipe *recipe,
                void *state)
{
    walk *self = NEW(walk);
    *self = (walk){store, short_format("%s", key), recipe, state};
    read_page(self, after);
}
