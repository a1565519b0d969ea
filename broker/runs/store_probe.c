/* Tries the result store, for `askq doctor`: writes a piece, reads it and deletes it. */
#include "broker/runs/state.h"

typedef struct {
    runs *owner;
    call *asked;
    kept_part part;
} store_probe;

static void conclude(store_probe *self, const char *error)
{
    json_object_del(self->owner->filling, self->part.folder);
    folder_discard(self->owner, folder_of(&self->part));
    if (error)
        refuse(self->asked, KIND_OVERLOADED, "%s", error);
    else
        reply(self->asked, NULL);
    free(self);
}

static void on_read(void *state, findings found)
{
    const char *lost = found.values[0] ? NULL : "what was just written is not there";
    conclude(state, found.error ? found.error : lost);
}

static void on_written(void *state, findings found)
{
    store_probe *self = state;
    if (found.error) {
        conclude(self, found.error);
        return;
    }
    piece_get(self->owner->on.store, folder_of(&self->part), 0);
    store_then(self->owner->on.store, folder_channel(self->part.in_redis),
               (continuation){on_read, self, free});
}

void on_store_probe(runs *self, call *asked)
{
    store_probe *begun = NEW(store_probe);
    *begun = (store_probe){.owner = self, .asked = asked};
    /* No run has this id, so a sweep removes whatever a crash leaves. */
    folder_assign(self, env_draw(self->on.env).hex, &begun->part);
    field_set_flag(self->filling, begun->part.folder, true);
    AUTO_BYTES bytes *content = bytes_copy("probe", strlen("probe"));
    piece_put(self->on.store, folder_of(&begun->part), 0, content);
    store_then(self->on.store, folder_channel(begun->part.in_redis),
               (continuation){on_written, begun, free});
}
