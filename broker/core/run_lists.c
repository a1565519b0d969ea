/* Requests about the runs that match a filter. */
#include "broker/core/active.h"
#include "broker/core/handlers.h"
#include "broker/run/outcome.h"
#include "broker/run/record.h"
#include "broker/run/view.h"

enum { LIMIT_USUAL = 50, LIMIT_MAX = 500, PAGE_MEMBERS = 100, SCAN_MAX = 10000 };

static bool check_filter(const json_t *filter, failure *why)
{
    static const char *const states[] = {"pending", "planning", "executing", "success",
                                         "partial", "failed",   NULL};
    if (field(filter, "state") && !text_in(field_text(filter, "state"), states))
        return fail(why, KIND_INVALID_REQUEST,
                    "a state is pending, planning, executing, success, partial or failed");
    return true;
}

static bool matches(const broker *self, const json_t *filter, const run *tested)
{
    const char *state = field_text(filter, "state");
    const json_t *db = field(filter, "db");
    double age_s = (double)(self->now - tested->created) / SECOND;
    return (!state || text_equal(state, run_state_name(tested))) &&
           (!db || json_equal(db, field(tested->request, "db"))) &&
           age_s >= field_number(filter, "older_than_s", 0);
}

void on_cancel_matching(broker *self, request *asked)
{
    const json_t *filter = request_field(asked, "filter");
    failure why;
    if (!check_filter(filter, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    json_int_t count = 0;
    for (active_run *each = zhashx_first(self->runs); each; each = zhashx_next(self->runs)) {
        const run *tested = each->run;
        if (tested->finished || !text_equal(tested->tenant, asked->tenant) ||
            !may_see(asked, tested) || !matches(self, filter, tested))
            continue;
        active_stop(self, each,
                    notice_new(KIND_CANCELLED, "the run was cancelled by %s", asked->user));
        count++;
    }
    reply(self, asked, json_pack("{sI}", "cancelled", count));
}

/* A listing's context has its index's `key`, the `runs` so far, the `members` of the page in hand,
 * how many were `scanned`, and the `cursor` reached. */

static void read_page(broker *self, request *asked, json_t *listing);

static size_t limit_of(const request *asked)
{
    int64_t limit = field_integer(asked->body->head, "limit", LIMIT_USUAL);
    return limit < 1 ? 1 : limit > LIMIT_MAX ? LIMIT_MAX : (size_t)limit;
}

static void consider(broker *self, const request *asked, json_t *runs, const bytes *record)
{
    run *stored = run_from_record(record);
    const active_run *active = stored ? active_find(self, stored->id) : NULL;
    const run *current = active ? active->run : stored;
    if (current && run_is_kept(self, current) && may_see(asked, current) &&
        matches(self, asked->body->head, current)) {
        json_t *summary = run_summary(current, &self->config);
        field_set_text(summary, "tenant", current->tenant);
        if (field_flag(asked->body->head, "sign"))
            run_view_sign(self, summary);
        json_array_append_new(runs, summary);
    }
    run_destroy(&stored);
}

static void finish_listing(broker *self, request *asked, json_t *listing, bool at_end)
{
    reply(self, asked,
          json_pack("{sOsO?}", "runs", field(listing, "runs"), "next",
                    at_end ? NULL : field(listing, "cursor")));
}

static void on_records(broker *self, const continuation *then, findings found)
{
    json_t *listing = then->context;
    json_t *runs = field(listing, "runs");
    size_t used = 0;
    for (; used < found.count && json_array_size(runs) < limit_of(then->request); used++) {
        consider(self, then->request, runs, found.values[used]);
        field_set(listing, "cursor", json_array_get(field(listing, "members"), used));
    }
    int64_t scanned = field_integer(listing, "scanned", 0) + (int64_t)used;
    field_set_integer(listing, "scanned", scanned);
    bool at_end = used == found.count && found.count < PAGE_MEMBERS;
    /* The dead letters of all tenants share an index, so a cursor must never be handed out at a run
     * that the caller may not see. */
    bool may_pause = scanned >= SCAN_MAX && !text_equal(field_text(listing, "key"), "dead");
    if (at_end || may_pause || json_array_size(runs) == limit_of(then->request))
        finish_listing(self, then->request, listing, at_end);
    else
        read_page(self, then->request, listing);
}

static void on_members(broker *self, const continuation *then, findings found)
{
    json_t *members = json_array();
    for (size_t i = 0; i < found.count; i++) {
        const bytes *member = found.values[i];
        run_entry entry;
        run_entry_parse(bytes_data(member), bytes_size(member), &entry);
        store_do(self, CHANNEL_RECORDS, OP_GET, run_key(entry.id).text, "record");
        json_array_append_new(members, json_text(bytes_data(member), bytes_size(member)));
    }
    json_object_set_new(then->context, "members", members);
    store_then(self, CHANNEL_RECORDS,
               (continuation){on_records, then->request, json_incref(then->context), NULL});
}

static void read_page(broker *self, request *asked, json_t *listing)
{
    store_range(self, CHANNEL_RECORDS, OP_RANGE_BACK, field_text(listing, "key"),
                field_text(listing, "cursor"), PAGE_MEMBERS);
    store_then(self, CHANNEL_RECORDS,
               (continuation){on_members, asked, json_incref(listing), NULL});
}

static void list(broker *self, request *asked, const char *key)
{
    failure why;
    if (!check_filter(asked->body->head, &why)) {
        refuse_with(self, asked, &why);
        return;
    }
    json_auto_t *listing = json_pack("{sss[]}", "key", key, "runs");
    const char *cursor = request_text(asked, "cursor");
    if (cursor && *cursor)
        field_set_text(listing, "cursor", short_format("%s", cursor).text);
    read_page(self, asked, listing);
}

void on_runs(broker *self, request *asked)
{
    short_text key = asked->admin ? short_format("runs/%s", asked->tenant)
                                  : short_format("runs/%s/%s", asked->tenant, asked->user);
    list(self, asked, key.text);
}

void on_dead_list(broker *self, request *asked)
{
    list(self, asked, "dead");
}
