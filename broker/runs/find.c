/* Finds a run, in memory or in the store, for someone who may see it. */
#include "broker/runs/bookmarks.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/state.h"

typedef struct {
    runs *owner;
    const identity *who;
    run_receiver receiver;
    bool only_reads;
} search;

static bool belongs_to(const identity *who, const run *shown)
{
    return who->spans_tenants || (text_equal(who->tenant, shown->tenant) &&
                                  (who->admin || text_equal(who->user, shown->user)));
}

/* As one that was stopped in the queue. */
static bool has_read_nothing(const run *shown)
{
    return shown->stop && !shown->started && !shown->history;
}

bool may_see(const runs *self, const identity *who, const run *shown)
{
    return belongs_to(who, shown) && (run_is_covered(self, who, shown) || has_read_nothing(shown));
}

static bool may_visit(const runs *self, const identity *who, const run *shown)
{
    return run_is_shared(self, shown->id) && run_is_covered(self, who, shown);
}

bool is_visitor_of(const runs *self, const identity *who, const run *found)
{
    return run_is_shared(self, found->id) && !belongs_to(who, found);
}

void explain_uncovered(failure *why)
{
    fail(why, KIND_NOT_FOUND,
         "this run was made with access to its database that you do not have now; ask again");
}

/* A run that is another's looks like one that does not exist. */
static void deliver(const search *wanted, const run *found)
{
    const runs *self = wanted->owner;
    const identity *who = wanted->who;
    bool is_kept = found && run_is_kept(self, found);
    bool exists = is_kept && (!who || belongs_to(who, found));
    if ((exists && (!who || may_see(self, who, found))) ||
        (is_kept && wanted->only_reads && may_visit(self, who, found))) {
        wanted->receiver.found(wanted->owner, found, wanted->receiver.context);
        return;
    }
    failure why;
    if (exists)
        explain_uncovered(&why);
    else
        fail(&why, KIND_NOT_FOUND, "there is no such run; it may have expired or been deleted");
    wanted->receiver.refused(&why, wanted->receiver.context);
}

static void continue_search(const search *wanted, void (*handler)(void *, findings))
{
    search *kept = NEW(search);
    *kept = *wanted;
    store_then(wanted->owner->on.store, CHANNEL_RECORDS, (continuation){handler, kept, free});
}

static void on_record(void *state, findings found)
{
    AUTO_FREE search *wanted = state;
    run *stored = run_from_record(found.values[0], &wanted->owner->on.env->config);
    const active_run *active = stored ? active_find(wanted->owner, stored->id) : NULL;
    /* An unfinished run that is not in memory has just been deleted. */
    const run *ended = stored && stored->finished ? stored : NULL;
    deliver(wanted, active ? active->run : ended);
    run_destroy(&stored);
}

static void find_by_id(const search *wanted, const char *id)
{
    const active_run *active = active_find(wanted->owner, id);
    if (active || strlen(id) != RUN_ID_SIZE) {
        deliver(wanted, active ? active->run : NULL);
        return;
    }
    run_fetch(wanted->owner, id);
    continue_search(wanted, on_record);
}

static bool read_entry(findings found, size_t index, run_entry *entry)
{
    return index < found.count &&
           run_entry_parse(bytes_data(found.values[index]), bytes_size(found.values[index]), entry);
}

/* It finds the run with the latest time, and then the latest that is not in the future. They differ
 * after the clock was set back, and whatever this broker has admitted since then came last. */
static void on_newest(void *state, findings found)
{
    AUTO_FREE search *wanted = state;
    run_entry entry;
    int64_t opened_at = dispatcher_opened_at(wanted->owner->on.workers);
    if ((read_entry(found, 1, &entry) && entry.created >= opened_at) ||
        read_entry(found, 0, &entry)) {
        find_by_id(wanted, entry.id);
        return;
    }
    failure why;
    fail(&why, KIND_NOT_FOUND, "there is no last run: %s has none", wanted->who->user);
    wanted->receiver.refused(&why, wanted->receiver.context);
}

static void begin_search(search wanted, const char *id)
{
    runs *self = wanted.owner;
    const identity *who = wanted.who;
    if (!id) {
        failure why;
        fail(&why, KIND_INVALID_REQUEST, "\"run\" must be a run's id, or last");
        wanted.receiver.refused(&why, wanted.receiver.context);
    } else if (who && text_equal(id, "last")) {
        short_text key = run_index_key(who->tenant, who->user);
        short_text future = run_entry_member(&(run_entry){.created = self->on.env->now + 1});
        store_range(self->on.store, CHANNEL_RECORDS, OP_RANGE_BACK, key.text, NULL, 1);
        store_range(self->on.store, CHANNEL_RECORDS, OP_RANGE_BACK, key.text, future.text, 1);
        continue_search(&wanted, on_newest);
    } else {
        find_by_id(&wanted, id);
    }
}

void run_find(runs *self, const identity *who, const char *id, run_receiver receiver)
{
    begin_search((search){self, who, receiver, .only_reads = false}, id);
}

void run_find_to_read(runs *self, const identity *who, const char *id, run_receiver receiver)
{
    begin_search((search){self, who, receiver, .only_reads = true}, id);
}

static void refuse_call(const failure *why, void *asked)
{
    refuse_with(asked, why);
}

run_receiver receiver_for_call(call *asked, void (*found)(runs *, const run *, void *))
{
    return (run_receiver){found, refuse_call, asked};
}
