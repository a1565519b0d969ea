/* What the broker does for a source unasked: reading its schema again, and trying it while it is
 * away. */
#include "broker/queue/outages.h"
#include "broker/sources/narrowed.h"

enum { SHORTEST_GAP = 2 * SECOND, LONGEST_GAP = 120 * SECOND, RETRY_STALE_AFTER = 60 * SECOND };

static bool refresh_unless_recent(sources *self, source *refreshed, int64_t recent)
{
    if (self->env->now - refreshed->refresh_began < recent || refreshed->is_paused ||
        outage_is_on(self->workers, refreshed->id))
        return false;
    refreshed->refresh_began = self->env->now;
    refreshed->outdated = false;
    source_read_again(self, refreshed, false);
    return true;
}

/* Each refresh samples every table, so a schema that never rests is read less and less often. */
void source_refresh_soon(sources *self, source *outdated)
{
    int64_t gap = outdated->refresh_gap;
    bool has_rested = self->env->now - outdated->refresh_began > 2 * gap;
    outdated->outdated = true;
    if (refresh_unless_recent(self, outdated, gap))
        outdated->refresh_gap = has_rested              ? SHORTEST_GAP
                                : 2 * gap < LONGEST_GAP ? 2 * gap
                                                        : LONGEST_GAP;
    self->any_outdated |= outdated->outdated;
}

void source_refresh_if_stale(sources *self, source *used)
{
    int64_t every = self->env->config.catalog_refresh;
    /* A time in the future was stamped by a wrong clock. */
    if (used->is_unread || (every > 0 && llabs(self->env->now - used->refreshed) > every))
        refresh_unless_recent(self, used,
                              every > 0 && every < RETRY_STALE_AFTER ? every : RETRY_STALE_AFTER);
}

typedef struct {
    sources *owner;
    char source_id[SOURCE_ID_SIZE + 1];
} knock;

static void on_knocked(void *state, const message *result, const failure *error)
{
    (void)result;
    AUTO_FREE knock *done = state;
    const source *tried = source_with_id(done->owner, done->source_id);
    if (tried && tried->is_unread) /* since this knock began */
        source_read_again(done->owner, tried, true);
    else
        outage_tried(done->owner->workers, done->source_id, error);
}

/* An older executor reports no error for this. The source's tasks then try it themselves. */
static void knock_at(sources *self, const source *away)
{
    knock *begun = NEW(knock);
    begun->owner = self;
    SET_CHARS(begun->source_id, away->id);
    json_t *fields =
        json_pack("{sosb}", "source", source_for_worker(away, ROLE_EXECUTOR), "knock", true);
    errand_start(self->runner, (errand_order){source_task(away, ROLE_EXECUTOR, "probe"), fields,
                                              on_knocked, begun, free});
}

void sources_on_tick(sources *self)
{
    narrowed_on_tick(self);
    for (const char *id; (id = outage_next_to_try(self->workers));) {
        const source *away = source_with_id(self, id);
        if (away->is_unread)
            source_read_again(self, away, true);
        else
            knock_at(self, away);
    }
    if (!self->any_outdated)
        return;
    self->any_outdated = false;
    AUTO_RECORDS record_list all = records_under(self->by_name, "");
    for (size_t i = 0; i < all.count; i++) {
        source *each = all.items[i];
        if (each->outdated)
            source_refresh_soon(self, each);
    }
}

static void set_paused(sources *self, call *asked, bool is_paused)
{
    const source *found = source_requested(self, asked);
    if (!found)
        return;
    source *changed =
        record_change(self->by_name, source_record_name(found->tenant, found->name).text);
    changed->is_paused = is_paused;
    outage_set_paused(self->workers, changed->id, is_paused);
    if (!is_paused)
        self->watcher(self->watcher_context, changed->id, NULL, NULL);
    reply(asked,
          json_pack("{sos[]}", "source", source_view(self, changed, &asked->who), "warnings"));
}

void on_source_pause(sources *self, call *asked)
{
    set_paused(self, asked, true);
}

void on_source_resume(sources *self, call *asked)
{
    set_paused(self, asked, false);
}
