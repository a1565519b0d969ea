#include "broker/runs/bookmarks.h"
#include "broker/runs/reviews.h"
#include "broker/runs/state.h"

static void free_item(void **item)
{
    free(*item);
    *item = NULL;
}

runs *runs_new(runs_ground ground)
{
    runs *self = NEW(runs);
    *self = (runs){
        .on = ground,
        .active = zhashx_new(),
        .loads = zhashx_new(),
        .earliest_deadline = INT64_MAX,
        .reviews = records_open(ground.kept, "review:", &review_shape),
        .bookmarks = records_open(ground.kept, "bookmark:", &bookmark_shape),
        .shares = records_open(ground.kept, "share:", &share_shape),
        .signing = records_open(ground.kept, "signing", &signing_shape),
        .sweeps = records_open(ground.kept, "sweep:", &sweep_shape),
        .sweeping = json_object(),
        .stamps = records_open(ground.kept, "stamp", &stamp_shape),
        .indexes_built = records_open(ground.kept, "indexes", &indexes_built_shape),
        .filling = json_object(),
        .erasing = json_object(),
    };
    /* A key is the run's own id. */
    zhashx_set_key_duplicator(self->active, NULL);
    zhashx_set_key_destructor(self->active, NULL);
    zhashx_set_destructor(self->loads, free_item);
    TAILQ_INIT(&self->changed);
    TAILQ_INIT(&self->storing);
    TAILQ_INIT(&self->admissions);
    TAILQ_INIT(&self->uploads);
    sources_watch(ground.known, runs_review_access, self);
    standing_watch(ground.payers, runs_review_askers, self);
    return self;
}

void runs_destroy(runs **self)
{
    runs *ended = *self;
    admissions_abandon(ended);
    while (!TAILQ_EMPTY(&ended->uploads))
        upload_free(TAILQ_FIRST(&ended->uploads));
    zlistx_t *all = zhashx_values(ended->active);
    for (active_run *each = zlistx_first(all); each; each = zlistx_next(all))
        active_free(each);
    zlistx_destroy(&all);
    assert(ended->held_bytes == 0);
    zhashx_destroy(&ended->active);
    zhashx_destroy(&ended->loads);
    json_decref(ended->sweeping);
    json_decref(ended->filling);
    json_decref(ended->erasing);
    free(ended);
    *self = NULL;
}
