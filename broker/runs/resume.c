/* Brings stored runs back into memory. */
#include "broker/runs/logic/advance.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/state.h"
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
    state_indexes_backfill(self);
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
    bool is_awaited; /* before the broker serves */
} load;

static load *load_new(runs *self, const char *run_id, const char *name, bool is_awaited)
{
    load *begun = NEW(load);
    *begun = (load){.owner = self, .is_awaited = is_awaited};
    SET_CHARS(begun->run_id, run_id);
    SET_CHARS(begun->name.text, name);
    self->loads_pending += is_awaited;
    return begun;
}

static void take_output(active_run *active, const char *name, bytes *content, const failure *why)
{
    active->outputs_loading--;
    active_hold(active, name, content);
    if (!content && !active->run->finished) {
        failure lost;
        fail(&lost, KIND_EXECUTION_FAILED, "a stored result of this run cannot be read: %s",
             why->message);
        run_stop(active->run, &lost);
    }
    active_changed(active);
}

static void on_output(void *state, bytes *content, const failure *why)
{
    AUTO_FREE load *done = state;
    active_run *active = active_find(done->owner, done->run_id);
    if (active && active->outputs_loading > 0)
        take_output(active, done->name.text, content, why);
    if (done->is_awaited)
        end_one_load(done->owner);
}

/* The broker does not wait for the result store before it serves, since that may be away. */
static void load_outputs(active_run *active, const step *done)
{
    runs *self = active->owner;
    for (size_t i = 0; done->result && i < done->result->outputs.count; i++) {
        const step_output *rows = &done->result->outputs.items[i];
        bool is_for_readers_only = rows->group_rows && rows->part.size > REVIEWED_MAX_BYTES;
        if (rows->part.unstored || is_for_readers_only)
            continue;
        bool is_in_redis = !rows->part.folder[0] || rows->part.in_redis;
        load *begun = load_new(self, active->run->id, rows->part.name, is_in_redis);
        rows_read(self, active->run->id, rows, span_of_all(rows),
                  (part_receiver){on_output, begun, free});
        active->outputs_loading++;
    }
}

active_run *active_resume(runs *self, run *stored)
{
    run_recover(stored);
    active_run *active = active_new(self, stored);
    active->indexed = true;
    for (size_t i = 0; i < stored->steps.count; i++)
        load_outputs(active, &stored->steps.items[i]);
    active_changed(active);
    active_check_asker(active);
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
    store_then(self->on.store, CHANNEL_RECORDS,
               (continuation){on_record, load_new(self, entry.id, member, true), free});
    return true;
}

void runs_load(runs *self, void (*loaded)(void *context), void *context)
{
    static const walk_recipe resume_all = {.visit = visit_active, .finish = end_one_load};
    self->loaded = loaded;
    self->loaded_context = context;
    self->loads_pending = 1;
    links_open(self);
    folders_open(self);
    walk_index(self->on.store, "active", NULL, &resume_all, self);
}
