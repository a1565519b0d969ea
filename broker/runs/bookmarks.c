#include "broker/runs/bookmarks.h"
#include "broker/runs/state.h"
#include "common/text_cut.h"

/* So that a whole list fits in a message's head. */
enum { TENANT_BOOKMARKS_MAX = 4000, USER_BOOKMARKS_MAX = 1000, TITLE_MAX_BYTES = 160 };

static const shape_field bookmark_fields[] = {
    {"tenant", AS_CHARS(bookmark, tenant)},       {"user", AS_CHARS(bookmark, user)},
    {"source_id", AS_CHARS(bookmark, source_id)}, {"title", AS_TEXT(bookmark, title)},
    {"pinned_us", AS_INTEGER(bookmark, pinned)},  {"shares", AS_TEXTS(bookmark, shares)},
};
const shape bookmark_shape = {SHAPE_OF(bookmark, bookmark_fields)};

static const shape_field share_fields[] = {
    {"conversation", AS_FLAG(share, is_conversation)},
    {"created_us", AS_INTEGER(share, created)},
    {"runs", AS_TEXTS(share, runs)},
};
const shape share_shape = {SHAPE_OF(share, share_fields)};

bookmark *bookmark_of(const runs *self, const char *run_id)
{
    return run_id ? record_find(self->bookmarks, run_id) : NULL;
}

share *share_with_id(const runs *self, const char *id)
{
    return id ? record_find(self->shares, id) : NULL;
}

bookmark *bookmark_of_share(const runs *self, const share *made)
{
    return made && made->runs.count > 0 ? bookmark_of(self, made->runs.items[0]) : NULL;
}

share *share_of_run(const runs *self, const char *run_id, bool is_conversation)
{
    const bookmark *mark = bookmark_of(self, run_id);
    for (size_t i = 0; mark && i < mark->shares.count; i++) {
        share *each = share_with_id(self, mark->shares.items[i]);
        if (bookmark_of_share(self, each) == mark && each->is_conversation == is_conversation)
            return each;
    }
    return NULL;
}

bool run_is_shared(const runs *self, const char *run_id)
{
    const bookmark *mark = bookmark_of(self, run_id);
    return mark && mark->shares.count > 0;
}

bool bookmark_is_managed_by(const bookmark *mark, const identity *who)
{
    return who->spans_tenants || (text_equal(who->tenant, mark->tenant) &&
                                  (who->admin || text_equal(who->user, mark->user)));
}

bool bookmark_check(const runs *self, const run *marked, failure *why)
{
    if (!marked->finished)
        return fail(why, KIND_INVALID_REQUEST, "run %s has not finished yet", marked->id);
    if (bookmark_of(self, marked->id))
        return true;
    AUTO_RECORDS record_list all = records_under(self->bookmarks, "");
    size_t of_tenant = 0;
    size_t of_user = 0;
    for (size_t i = 0; i < all.count; i++) {
        const bookmark *each = all.items[i];
        bool is_of_tenant = text_equal(each->tenant, marked->tenant);
        of_tenant += is_of_tenant;
        of_user += is_of_tenant && text_equal(each->user, marked->user);
    }
    if (of_user < USER_BOOKMARKS_MAX && of_tenant < TENANT_BOOKMARKS_MAX)
        return true;
    return fail(why, KIND_QUOTA_EXCEEDED,
                "a user may keep %d runs pinned or shared, and a tenant %d; unpin or withdraw some",
                USER_BOOKMARKS_MAX, TENANT_BOOKMARKS_MAX);
}

/* The caller frees it. */
static char *title_of(const run *marked)
{
    const char *text = marked->request.question ? marked->request.question : marked->request.sql;
    if (!text || strlen(text) <= TITLE_MAX_BYTES)
        return text_copy(text);
    return text_format("%.*s…", (int)text_cut_size(text, TITLE_MAX_BYTES), text);
}

static bookmark *bookmark_change(runs *self, const run *marked)
{
    bool is_new = !bookmark_of(self, marked->id);
    bookmark *mark = record_change(self->bookmarks, marked->id);
    if (is_new) {
        SET_CHARS(mark->tenant, marked->tenant);
        SET_CHARS(mark->user, marked->user);
        SET_CHARS(mark->source_id, marked->source_id);
        mark->title = title_of(marked);
    }
    return mark;
}

static void bookmark_settle(bookmark *mark)
{
    if (mark->pinned || mark->shares.count > 0)
        record_touch(mark);
    else
        record_remove(mark);
}

void bookmark_pin(runs *self, const run *pinned)
{
    bookmark *mark = bookmark_change(self, pinned);
    if (!mark->pinned)
        mark->pinned = self->on.env->now;
}

void bookmark_unpin(bookmark *mark)
{
    mark->pinned = 0;
    bookmark_settle(mark);
}

/* The list's count when it is absent. */
static size_t place_in(const text_list *list, const char *text)
{
    size_t place = 0;
    while (place < list->count && !text_equal(list->items[place], text))
        place++;
    return place;
}

static void take_out(text_list *list, const char *text)
{
    size_t place = place_in(list, text);
    if (place == list->count)
        return;
    free(list->items[place]);
    list->count--;
    for (; place < list->count; place++)
        list->items[place] = list->items[place + 1];
}

void share_add_run(runs *self, share *grown, const run *added)
{
    if (place_in(&grown->runs, added->id) < grown->runs.count)
        return;
    record_touch(grown);
    *LIST_ADD(&grown->runs) = text_copy(added->id);
    bookmark *mark = bookmark_change(self, added);
    *LIST_ADD(&mark->shares) = text_copy(record_name(grown));
}

void share_withdraw(runs *self, share *withdrawn)
{
    for (size_t i = 0; i < withdrawn->runs.count; i++) {
        bookmark *mark = bookmark_of(self, withdrawn->runs.items[i]);
        if (mark) {
            take_out(&mark->shares, record_name(withdrawn));
            bookmark_settle(mark);
        }
    }
    record_remove(withdrawn);
}

void bookmarks_forget_run(runs *self, const char *run_id)
{
    bookmark *mark = bookmark_of(self, run_id);
    if (!mark)
        return;
    text_list shares = mark->shares;
    mark->shares = (text_list){0};
    record_remove(mark);
    for (size_t i = 0; i < shares.count; i++) {
        share *each = share_with_id(self, shares.items[i]);
        if (each && place_in(&each->runs, run_id) == 0) {
            share_withdraw(self, each);
        } else if (each) {
            take_out(&each->runs, run_id);
            record_touch(each);
        }
    }
    text_list_release(&shares);
}

void bookmark_describe(const runs *self, const char *run_id, json_t *view)
{
    const bookmark *mark = bookmark_of(self, run_id);
    if (!mark)
        return;
    json_t *shares = json_array();
    for (size_t i = 0; i < mark->shares.count; i++) {
        const share *each = share_with_id(self, mark->shares.items[i]);
        if (each)
            json_array_append_new(shares, json_pack("{sssb}", "id", record_name(each),
                                                    "conversation", each->is_conversation));
    }
    field_set_flag(view, "pinned", mark->pinned != 0);
    json_object_set_new(view, "shares", shares);
}
