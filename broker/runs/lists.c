/* Calls about the runs that match a filter. */
#include "broker/runs/logic/outcome.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"
#include <utf8proc.h>

enum { LIMIT_USUAL = 50, LIMIT_MAX = 500, PAGE_MEMBERS = 100, SCAN_MAX = 10000 };

/* It borrows from its call. */
typedef struct {
    const char *state;
    const char *db;
    const char *user;
    double older_than_s;
} run_filter;

static bool read_filter(const json_t *fields, run_filter *filter, failure *why)
{
    *filter = (run_filter){field_text(fields, "state"), field_text(fields, "db"),
                           field_text(fields, "user"), field_number(fields, "older_than_s", 0)};
    if (field(fields, "state") && !text_in(filter->state, run_state_names))
        return fail(why, KIND_INVALID_REQUEST,
                    "a state is pending, planning, executing, success, partial or failed");
    if (field(fields, "db") && !filter->db)
        filter->db = ""; /* which no run has */
    if (field(fields, "user") && !filter->user)
        filter->user = "";
    return true;
}

static bool matches(const runs *self, const run_filter *filter, const run *tested)
{
    double age_s = (double)(self->on.env->now - tested->created) / SECOND;
    return (!filter->state || text_equal(filter->state, run_state_names[run_state_of(tested)])) &&
           (!filter->db || text_equal(filter->db, tested->request.db) ||
            others_find(&tested->others, filter->db)) &&
           (!filter->user || text_equal(filter->user, tested->user)) &&
           (filter->older_than_s <= 0 || age_s >= filter->older_than_s);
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
            !may_see(self, &asked->who, tested) || !matches(self, &filter, tested))
            continue;
        cancel_for(each, &asked->who);
        count++;
    }
    reply(asked, json_pack("{sI}", "cancelled", count));
}

/* A walk through an index, newest first, that lists the runs that match or deletes them. */
typedef struct {
    runs *owner;
    call *asked;
    short_text key; /* of its index */
    run_filter filter;
    bool conversations; /* only the caller's own questions, and what follows them */
    char *search;       /* folded; NULL for none */
    bool deletes;
    size_t most;
    size_t matched;
    json_t *found;     /* their summaries; or the ids of those deleted that had artifacts */
    text_list members; /* of the page in hand */
    size_t scanned;
    short_text cursor; /* "" at the start */
} listing;

static void listing_free(void *state)
{
    listing *ended = state;
    json_decref(ended->found);
    free(ended->search);
    text_list_release(&ended->members);
    free(ended);
}

static bool lists_unfinished(const listing *list)
{
    return text_equal(list->key.text, "active");
}

static void add_summary(listing *list, const run *matching)
{
    json_t *summary = run_summary(matching, &list->owner->on.env->config);
    field_set_text(summary, "tenant", matching->tenant);
    if (call_flag(list->asked, "sign"))
        links_sign_for_caller(list->owner, matching, &list->asked->who, false, summary);
    json_array_append_new(list->found, summary);
}

static void delete_match(listing *list, const run *matching)
{
    if (run_artifact_at(matching, 0) && json_array_size(list->found) < SCAN_MAX)
        json_array_append_new(list->found, json_string(matching->id));
    run_delete(list->owner, matching);
}

/* The caller frees it. NULL for NULL. */
static char *folded(const char *text)
{
    utf8proc_uint8_t *plain = NULL;
    if (text)
        utf8proc_map((const utf8proc_uint8_t *)text, 0, &plain,
                     UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD |
                         UTF8PROC_STRIPMARK);
    return (char *)plain;
}

static bool is_sought(const listing *list, const run *tested)
{
    const run_request *request = &tested->request;
    if (list->conversations && (request->unlisted || !(request->question || tested->history) ||
                                !text_equal(tested->user, list->asked->who.user)))
        return false;
    AUTO_FREE char *question = list->search ? folded(request->question) : NULL;
    return !list->search || (question && strstr(question, list->search));
}

static bool is_wanted(const listing *list, const run *tested)
{
    const identity *who = &list->asked->who;
    return run_is_kept(list->owner, tested) && !run_was_just_erased(list->owner, tested) &&
           may_see(list->owner, who, tested) && matches(list->owner, &list->filter, tested) &&
           is_sought(list, tested) &&
           (!lists_unfinished(list) || text_equal(tested->tenant, who->tenant));
}

/* `record` is NULL for an unfinished run, which is in memory. */
static void consider(listing *list, const char *member, const bytes *record)
{
    run_entry entry;
    run_entry_parse(member, strlen(member), &entry);
    const active_run *active = active_find(list->owner, entry.id);
    run *stored = active ? NULL : run_from_record(record, &list->owner->on.env->config);
    const run *current = active ? active->run : stored;
    if (current && is_wanted(list, current)) {
        list->matched++;
        (list->deletes ? delete_match : add_summary)(list, current);
    }
    run_destroy(&stored);
}

static void conclude(listing *list, bool at_end)
{
    json_t *fields = json_object();
    if (list->deletes) {
        field_set_integer(fields, "deleted", (int64_t)list->matched);
        field_set(fields, "with_artifacts", list->found);
        if (list->matched > 0)
            store_note_mass_deletion(list->owner->on.store);
    } else {
        field_set(fields, "runs", list->found);
        field_set_text(fields, "next", at_end ? NULL : list->cursor.text);
    }
    reply(list->asked, fields);
    listing_free(list);
}

static void read_page(listing *list);

static void on_records(void *state, findings found)
{
    listing *list = state;
    size_t count = list->members.count;
    size_t used = 0;
    for (; used < count && list->matched < list->most; used++) {
        consider(list, list->members.items[used], found.count ? found.values[used] : NULL);
        SET_CHARS(list->cursor.text, list->members.items[used]);
    }
    list->scanned += used;
    bool at_end = used == count && count < PAGE_MEMBERS;
    /* All tenants share these two indexes, and a cursor must never be handed out at a run that the
     * caller may not see. */
    bool is_shared = lists_unfinished(list) || text_equal(list->key.text, "dead");
    bool may_pause = list->scanned >= SCAN_MAX && !is_shared && !list->deletes;
    if (!at_end && !may_pause && list->matched < list->most)
        read_page(list);
    else
        conclude(list, at_end);
}

static void on_members(void *state, findings found)
{
    listing *list = state;
    text_list_release(&list->members);
    for (size_t i = 0; i < found.count; i++) {
        const bytes *member = found.values[i];
        run_entry entry;
        run_entry_parse(bytes_data(member), bytes_size(member), &entry);
        if (!lists_unfinished(list))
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

/* The smallest index that has all of the caller's runs that match. */
static short_text index_for(const runs *self, const identity *who, const run_filter *filter)
{
    const char *state = filter->state;
    const char *user = who->admin ? filter->user : who->user;
    if (state_has_index(state) && state_indexes_are_whole(self))
        return state_index_key(state, who->tenant, user);
    if (state && !state_has_index(state) && !text_equal(state, "success"))
        return short_format("active");
    return run_index_key(who->tenant, user);
}

/* NULL after refusing the call. */
static listing *listing_new(runs *self, call *asked, const json_t *filter_fields)
{
    run_filter filter;
    failure why;
    if (!read_filter(filter_fields, &filter, &why)) {
        refuse_with(asked, &why);
        return NULL;
    }
    listing *list = NEW(listing);
    *list = (listing){.owner = self,
                      .asked = asked,
                      .key = index_for(self, &asked->who, &filter),
                      .filter = filter,
                      .found = json_array()};
    return list;
}

/* `key` is NULL for the index that suits the filter. */
static void list_page(runs *self, call *asked, const char *key)
{
    listing *list = listing_new(self, asked, asked->body->head);
    if (!list)
        return;
    int64_t most = field_integer(asked->body->head, "limit", LIMIT_USUAL);
    list->most = most < 1 ? 1 : most > LIMIT_MAX ? LIMIT_MAX : (size_t)most;
    list->conversations = call_flag(asked, "conversations");
    list->search = folded(call_text(asked, "search"));
    if (key)
        SET_CHARS(list->key.text, key);
    else if (list->conversations && !list->filter.state)
        list->key = run_index_key(asked->who.tenant, asked->who.user);
    SET_CHARS(list->cursor.text, field_text_or(asked->body->head, "cursor", ""));
    read_page(list);
}

void on_runs(runs *self, call *asked)
{
    list_page(self, asked, NULL);
}

void on_dead_list(runs *self, call *asked)
{
    list_page(self, asked, "dead");
}

/* A filter that is misread would delete more than was meant, so nothing in it is overlooked. */
static bool check_deletion(json_t *filter, failure *why)
{
    static const char *const known[] = {"state", "db", "user", "older_than_s", NULL};
    const char *name;
    json_t *value;
    json_object_foreach (filter, name, value)
        if (!text_in(name, known))
            return fail(why, KIND_INVALID_REQUEST,
                        "a filter has state, db, user and older_than_s, and not %.64s", name);
    bool has_sound_age =
        !field(filter, "older_than_s") || field_number(filter, "older_than_s", -1) >= 0;
    return (json_is_object(filter) && has_sound_age) ||
           fail(why, KIND_INVALID_REQUEST,
                "a filter must be an object, and its older_than_s a number of seconds");
}

void on_delete_matching(runs *self, call *asked)
{
    failure why;
    if (!check_deletion(call_field(asked, "filter"), &why)) {
        refuse_with(asked, &why);
        return;
    }
    listing *list = listing_new(self, asked, call_field(asked, "filter"));
    if (!list)
        return;
    list->deletes = true;
    list->most = SIZE_MAX;
    read_page(list);
}
