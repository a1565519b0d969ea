/* Brings stored runs back into memory. */
#include "broker/runs/logic/advance.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/state.h"
#include "broker/store/blobs.h"
#include "broker/store/walk.h"

static task *find_task(void *context, const char *name)
{
    return (task *)step_task_named(context, name);
}

static void on_all_loaded(void *state, findings found)
{
    (void)found;
    runs *self = state;
    size_t resumed = zhashx_size(self->active);
    dispatcher_open(self->on.workers, resumed > 0, find_task, self);
    env_log(self->on.env, LEVEL_INFO, NULL, "ready, with %zu unfinished runs", resumed);
    self->loaded(self->loaded_context);
    self->loaded = NULL;
}

static void end_one_load(void *state)
{
    runs *self = state;
    /* A resumed run's tasks exist only after the next batch, and workers must be able to claim
     * them as soon as the broker is ready. */
    if (--self->loads_pending == 0 && self->loaded)
        store_then(self->on.store, CHANNEL_RECORDS,
                   (continuation){.handler = on_all_loaded, .state = self});
}

/* Of a run's record by its member of the index, or of an output by its name. */
typedef struct {
    runs *owner;
    char run_id[RUN_ID_SIZE + 1];
    short_text name;
} load;

static continuation begin_load(runs *self, const char *run_id, const char *name,
                               void (*handler)(void *, findings))
{
    load *begun = NEW(load);
    begun->owner = self;
    SET_CHARS(begun->run_id, run_id);
    SET_CHARS(begun->name.text, name);
    self->loads_pending++;
    return (continuation){handler, begun, free};
}

static void take_output(active_run *active, const char *name, bytes *content)
{
    active->outputs_loading--;
    active_hold(active, name, content);
    if (!content && !active->run->finished) {
        failure why;
        fail(&why, KIND_EXECUTION_FAILED, "a stored result of this run is missing from Redis");
        run_stop(active->run, &why);
    }
    active_changed(active);
}

static void on_output(void *state, findings found)
{
    AUTO_FREE load *done = state;
    active_run *active = active_find(done->owner, done->run_id);
    AUTO_BYTES bytes *content = blob_join(found);
    if (active && active->outputs_loading > 0)
        take_output(active, done->name.text, content);
    end_one_load(done->owner);
}

static void load_outputs(active_run *active, const step_result *result)
{
    runs *self = active->owner;
    for (size_t i = 0; result && i < result->outputs.count; i++) {
        const kept_part *part = &result->outputs.items[i].part;
        if (part->unstored)
            continue;
        blob_get(self->on.store, run_key(active->run->id).text, part->name, (size_t)part->size);
        store_then(self->on.store, blob_channel((size_t)part->size),
                   begin_load(self, active->run->id, part->name, on_output));
        active->outputs_loading++;
    }
}

active_run *active_resume(runs *self, run *stored)
{
    run_recover(stored);
    active_run *active = active_new(self, stored);
    active->indexed = true;
    for (size_t i = 0; i < stored->steps.count; i++)
        load_outputs(active, stored->steps.items[i].result);
    active_changed(active);
    return active;
}

static void on_record(void *state, findings found)
{
    AUTO_FREE load *done = state;
    runs *self = done->owner;
    run *stored = run_from_record(found.values[0], &self->on.env->config);
    if (!stored)
        env_log(self->on.env, LEVEL_ERROR, NULL, "the record of the unfinished run %s is damaged",
                done->name.text);
    if (stored && !stored->finished && run_is_kept(self, stored) &&
        !active_find(self, stored->id)) {
        active_resume(self, stored);
    } else {
        store_do(self->on.store, CHANNEL_RECORDS, OP_UNINDEX, "active", done->name.text);
        run_destroy(&stored);
    }
    end_one_load(self);
}

static bool visit_active(void *state, const char *member)
{
    runs *self = state;
    run_entry entry;
    run_entry_parse(member, strlen(member), &entry);
    run_fetch(self, entry.id);
    store_then(self->on.store, CHANNEL_RECORDS, begin_load(self, entry.id, member, on_record));
    return true;
}

void runs_load(runs *self, void (*loaded)(void *context), void *context)
{
    static const walk_recipe resume_all = {.visit = visit_active, .finish = end_one_load};
    self->loaded = loaded;
    self->loaded_context = context;
    self->loads_pending = 1;
    links_open(self);
    walk_index(self->on.store, "active", NULL, &resume_all, self);
}
