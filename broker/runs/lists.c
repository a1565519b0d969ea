/* Calls about the runs that match a filter. */
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"

enum { LIMIT_USUAL = 50, LIMIT_MAX = 500, PAGE_MEMBERS = 100, SCAN_MAX = 10000 };

/* It borrows from its call. */
typedef struct {
    const char *state;
    const char *db;
    double older_than_s;
} run_filter;

static bool read_filter(const json_t *fields, run_filter *filter, failure *why)
{
    *filter = (run_filter){field_text(fields, "state"), field_text(fields, "db"),
                           field_number(fields, "older_than_s", 0)};
    if (field(fields, "state") && !text_in(filter->state, run_state_names))
        return fail(why, KIND_INVALID_REQUEST,
                    "a state is pending, planning, executing, success, partial or failed");
    if (field(fields, "db") && !filter->db)
        filter->db = ""; /* which no run has */
    return true;
}

static bool matches(const runs *self, const run_filter *filter, const run *tested)
{
    double age_s = (double)(self->on.env->now - tested->created) / SECOND;
    return (!filter->state || text_equal(filter->state, run_state_names[run_state_of(tested)])) &&
           (!filter->db || text_equal(filter->db, tested->request.db)) &&
           age_s >= filter->older_than_s;
}

void cancel_for(active_run *active, const identity *who)
{
    failure why;
    fail(&why, KIND_CANCELLED, "the run was cancelled by %s", who->user);
    active_stop(active, &why);
}

void on_cancel_matching(runs *self, call *asked)
{
    run_filter filter;
    failure why;
    if (!read_filter(call_field(asked, "filter"), &filter, &why)) {
        refuse_with(asked, &why);
        return;
    }
    json_int_t count = 0;
    for (active_run *each = zhashx_first(self->active); each; each = zhashx_next(self->active)) {
        const run *tested = each->run;
        if (tested->finished || !text_equal(tested->tenant, asked->who.tenant) ||
            !may_see(&asked->who, tested) || !matches(self, &filter, tested))
            continue;
        cancel_for(each, &asked->who);
        count++;
    }
    reply(asked, json_pack("{sI}", "cancelled", count));
}

typedef struct {
    runs *owner;
    call *asked;
    short_text key; /* of its index */
    run_filter filter;
    size_t most;
    json_t *summaries;
    text_list members; /* of the page in hand */
    size_t scanned;
    short_text cursor; /* "" at the start */
} listing;

static void listing_free(void *state)
{
    listing *ended = state;
    json_decref(ended->summaries);
    text_list_release(&ended->members);
    free(ended);
}

static void consider(listing *list, const bytes *record)
{
    const runs *self = list->owner;
    run *stored = run_from_record(record, &self->on.env->config);
    const active_run *active = stored ? active_find(self, stored->id) : NULL;
    const run *current = active ? active->run : stored;
    if (current && run_is_kept(self, current) && may_see(&list->asked->who, current) &&
        matches(self, &list->filter, current)) {
        json_t *summary = run_summary(current, &self->on.env->config);
        field_set_text(summary, "tenant", current->tenant);
        if (call_flag(list->asked, "sign"))
            links_sign(self, summary);
        json_array_append_new(list->summaries, summary);
    }
    run_destroy(&stored);
}

static void read_page(listing *list);

static void on_records(void *state, findings found)
{
    listing *list = state;
    size_t used = 0;
    for (; used < found.count && json_array_size(list->summaries) < list->most; used++) {
        consider(list, found.values[used]);
        SET_CHARS(list->cursor.text, list->members.items[used]);
    }
    list->scanned += used;
    bool at_end = used == found.count && found.count < PAGE_MEMBERS;
    /* The dead letters of all tenants share an index, so a cursor must never be handed out at a run
     * that the caller may not see. */
    bool may_pause = list->scanned >= SCAN_MAX && !text_equal(list->key.text, "dead");
    if (!at_end && !may_pause && json_array_size(list->summaries) < list->most) {
        read_page(list);
        return;
    }
    json_t *fields = json_pack("{sO}", "runs", list->summaries);
    field_set_text(fields, "next", at_end ? NULL : list->cursor.text);
    reply(list->asked, fields);
    listing_free(list);
}

static void on_members(void *state, findings found)
{
    listing *list = state;
    text_list_release(&list->members);
    for (size_t i = 0; i < found.count; i++) {
        const bytes *member = found.values[i];
        run_entry entry;
        run_entry_parse(bytes_data(member), bytes_size(member), &entry);
        run_fetch(list->owner, entry.id);
        *LIST_ADD(&list->members) = text_copy_size(bytes_data(member), bytes_size(member));
    }
    store_then(list->owner->on.store, CHANNEL_RECORDS,
               (continuation){on_records, list, listing_free});
}

static void read_page(listing *list)
{
    store_range(list->owner->on.store, CHANNEL_RECORDS, OP_RANGE_BACK, list->key.text,
                list->cursor.text[0] ? list->cursor.text : NULL, PAGE_MEMBERS);
    store_then(list->owner->on.store, CHANNEL_RECORDS,
               (continuation){on_members, list, listing_free});
}

static void begin_listing(runs *self, call *asked, const char *key)
{
    run_filter filter;
    failure why;
    if (!read_filter(asked->body->head, &filter, &why)) {
        refuse_with(asked, &why);
        return;
    }
    int64_t most = field_integer(asked->body->head, "limit", LIMIT_USUAL);
    listing *list = NEW(listing);
    *list = (listing){.owner = self, .asked = asked, .filter = filter, .summaries = json_array()};
    list->most = most < 1 ? 1 : most > LIMIT_MAX ? LIMIT_MAX : (size_t)most;
    SET_CHARS(list->key.text, key);
    SET_CHARS(list->cursor.text, field_text_or(asked->body->head, "cursor", ""));
    read_page(list);
}

void on_runs(runs *self, call *asked)
{
    const identity *who = &asked->who;
    begin_listing(self, asked, run_index_key(who->tenant, who->admin ? NULL : who->user).text);
}

void on_dead_list(runs *self, call *asked)
{
    begin_listing(self, asked, "dead");
}
