/* The folders that hold large results: naming them, and deleting those that no run names.
 *
 * A run's folders are deleted once its erasure is stored. Whatever a crash, a failure or a restored
 * backup leaves behind is found by a sweep, which lists the store and asks each folder's run. */
#include "broker/runs/logic/record.h"
#include "broker/runs/state.h"

enum { PAGE_FOLDERS = 200 };
#define SWEEP_EVERY (3600 * SECOND)
#define SWEEP_AFTER_FAILURE (10 * SECOND)

/* A folder's name holds both, and a sweep leaves alone those of another installation that shares
 * the store, and those of a broker that has taken over from this one. */
typedef struct {
    char installation[INSTALLATION_ID_SIZE + 1];
    int64_t term;
} stamp;

static const shape_field stamp_fields[] = {
    {"installation", AS_CHARS(stamp, installation)},
    {"term", AS_INTEGER(stamp, term)},
};
const shape stamp_shape = {SHAPE_OF(stamp, stamp_fields)};

void folders_open(runs *self)
{
    stamp *own = record_change(self->stamps, "");
    if (!own->installation[0])
        SET_CHARS(own->installation, env_draw(self->on.env).hex);
    /* The time keeps terms rising even after a restore. */
    int64_t now_s = self->on.env->now / SECOND;
    own->term = now_s > own->term ? now_s : own->term + 1;
}

void folder_assign(runs *self, const char *run_id, kept_part *part)
{
    const stamp *own = record_find(self->stamps, "");
    folder_name made = {.term = own->term};
    SET_CHARS(made.installation, own->installation);
    SET_CHARS(made.run_id, run_id);
    SET_CHARS(made.token, env_draw(self->on.env).hex);
    SET_CHARS(part->folder, folder_name_format(&made).text);
    part->in_redis = !self->on.env->config.has_result_store;
}

folder folder_of(const kept_part *part)
{
    return (folder){part->folder, part->in_redis};
}

static void sweep_soon(runs *self)
{
    int64_t soon = self->on.env->now + SWEEP_AFTER_FAILURE;
    self->next_folder_sweep = soon < self->next_folder_sweep ? soon : self->next_folder_sweep;
}

static void note_outcome(runs *self, findings found)
{
    if (found.error)
        sweep_soon(self);
}

static void on_deleted(void *state, findings found)
{
    note_outcome(state, found);
}

/* A folder, and whose business it is. */
typedef struct {
    runs *owner;
    short_text name;
    bool in_redis;
} folder_note;

static continuation about_folder(runs *self, folder subject, void (*handler)(void *, findings))
{
    folder_note *made = NEW(folder_note);
    *made = (folder_note){self, short_format("%s", subject.name), subject.in_redis};
    return (continuation){handler, made, free};
}

static void on_unnamed(void *state, findings found)
{
    (void)found;
    AUTO_FREE folder_note *doomed = state;
    storage *store = doomed->owner->on.store;
    folder_delete(store, (folder){doomed->name.text, doomed->in_redis});
    store_then(store, folder_channel(doomed->in_redis),
               (continuation){.handler = on_deleted, .state = doomed->owner});
}

void folder_discard(runs *self, folder discarded)
{
    store_then(self->on.store, CHANNEL_RECORDS, about_folder(self, discarded, on_unnamed));
}

static const kept_part *run_part_in(const run *owner, const char *folder_text)
{
    for (size_t i = 0; i < owner->steps.count; i++) {
        const step_result *result = owner->steps.items[i].result;
        for (size_t index = 0; result && index < step_result_part_count(result); index++)
            if (text_equal(step_result_part(result, index)->folder, folder_text))
                return step_result_part(result, index);
    }
    return NULL;
}

void folders_discard_of(runs *self, const run *erased)
{
    for (size_t i = 0; i < erased->steps.count; i++) {
        const step_result *result = erased->steps.items[i].result;
        for (size_t index = 0; result && index < step_result_part_count(result); index++) {
            const kept_part *part = step_result_part(result, index);
            /* A step that was reused shares its twin's. */
            if (part->folder[0] && run_part_in(erased, part->folder) == part)
                folder_discard(self, folder_of(part));
        }
    }
}

static bool is_wanted(const runs *self, const char *name, const bytes *record)
{
    folder_name parsed;
    folder_name_parse(name, &parsed);
    const active_run *active = active_find(self, parsed.run_id);
    if (field(self->filling, name) || (active && run_part_in(active->run, name)))
        return true;
    run *stored = run_from_record(record, &self->on.env->config);
    /* A record that cannot be read may name anything. */
    bool is_named = stored ? run_part_in(stored, name) != NULL : record != NULL;
    run_destroy(&stored);
    return is_named;
}

static void on_its_record(void *state, findings found)
{
    AUTO_FREE folder_note *listed = state;
    if (!is_wanted(listed->owner, listed->name.text, found.values[0]))
        folder_discard(listed->owner, (folder){listed->name.text, listed->in_redis});
}

static void examine(runs *self, folder listed)
{
    const stamp *own = record_find(self->stamps, "");
    folder_name parsed;
    if (!folder_name_parse(listed.name, &parsed) ||
        !text_equal(parsed.installation, own->installation) || parsed.term > own->term)
        return;
    run_fetch(self, parsed.run_id);
    store_then(self->on.store, CHANNEL_RECORDS, about_folder(self, listed, on_its_record));
}

static void on_page(void *state, findings found);

/* The folder is the last that was listed, with the name "" at the start. */
static void list_after(runs *self, folder last)
{
    folders_list(self->on.store, last.in_redis, last.name[0] ? last.name : NULL, PAGE_FOLDERS);
    store_then(self->on.store, folder_channel(last.in_redis), about_folder(self, last, on_page));
}

static void on_page_examined(void *state, findings found)
{
    (void)found;
    AUTO_FREE folder_note *last = state;
    list_after(last->owner, (folder){last->name.text, last->in_redis});
}

static void on_page(void *state, findings found)
{
    AUTO_FREE folder_note *at = state;
    runs *self = at->owner;
    note_outcome(self, found);
    for (size_t i = 0; i < found.count; i++) {
        at->name =
            short_format("%.*s", (int)bytes_size(found.values[i]), bytes_data(found.values[i]));
        examine(self, (folder){at->name.text, at->in_redis});
    }
    if (found.count < PAGE_FOLDERS)
        self->folder_sweeps--;
    else
        store_then(self->on.store, CHANNEL_RECORDS,
                   about_folder(self, (folder){at->name.text, at->in_redis}, on_page_examined));
}

void folders_sweep(runs *self)
{
    if (self->folder_sweeps > 0 || self->on.env->now < self->next_folder_sweep)
        return;
    self->next_folder_sweep = self->on.env->now + SWEEP_EVERY;
    self->folder_sweeps = 1 + self->on.env->config.has_result_store;
    list_after(self, (folder){"", .in_redis = true});
    if (self->on.env->config.has_result_store)
        list_after(self, (folder){"", .in_redis = false});
}
