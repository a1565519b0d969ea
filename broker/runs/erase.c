/* Erases a run: its record, its results, and what they count against its tenant's quota. */
#include "broker/runs/bookmarks.h"
#include "broker/runs/state.h"

payer payer_of_run(const run *owner)
{
    return (payer){owner->tenant, text_equal(owner->user, OWNER_USER)};
}

bool run_was_just_erased(const runs *self, const run *stored)
{
    if (json_object_size(self->erasing) == 0)
        return false;
    run_entry entry = run_entry_of(stored);
    return field(self->erasing, run_entry_member(&entry).text) != NULL;
}

typedef struct {
    runs *owner;
    short_text member;
} erasure;

static void on_erased(void *state, findings found)
{
    (void)found;
    AUTO_FREE erasure *done = state;
    json_object_del(done->owner->erasing, done->member.text);
}

void run_erase(runs *self, const run *erased)
{
    if (run_was_just_erased(self, erased))
        return;
    run_entry entry = run_entry_of(erased);
    run_unlist(self, erased->tenant, &entry);
    store_do(self->on.store, CHANNEL_RECORDS, OP_DELETE, run_key(erased->id).text, NULL);
    quota_keep_bytes(self->on.payers, payer_of_run(erased), -erased->kept_bytes);
    folders_discard_of(self, erased);
    bookmarks_forget_run(self, erased->id);

    erasure *begun = NEW(erasure);
    *begun = (erasure){self, run_entry_member(&entry)};
    field_set_flag(self->erasing, begun->member.text, true);
    store_then(self->on.store, CHANNEL_RECORDS, (continuation){on_erased, begun, free});
}
