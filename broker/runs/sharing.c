#include "broker/runs/sharing.h"
#include "broker/runs/bookmarks.h"
#include "broker/runs/logic/record.h"
#include "broker/runs/logic/view.h"
#include "broker/runs/state.h"
#include "common/clock.h"

enum { TURNS_MAX = 100 };

/* NULL once its database has been removed, even before a sweep has erased the run. */
static json_t *bookmark_view(const runs *self, const bookmark *mark)
{
    const source *read = mark ? source_with_id(self->on.known, mark->source_id) : NULL;
    if (!read)
        return NULL;
    return json_pack("{ssssss}", "run", record_name(mark), "db", read->name, "user", mark->user);
}

/* A title may be a query, which a share tells only to those whose access covers it. */
static json_t *share_view(const runs *self, const share *shown, const identity *who)
{
    const bookmark *mark = bookmark_of_share(self, shown);
    json_t *view = bookmark_view(self, mark);
    if (!view)
        return NULL;
    field_set_text(view, "id", record_name(shown));
    field_set_flag(view, "conversation", shown->is_conversation);
    field_set_integer(view, "run_count", (int64_t)shown->runs.count);
    field_set_text(view, "created_at", clock_format(shown->created).text);
    if (bookmark_is_managed_by(mark, who))
        field_set_text(view, "title", mark->title);
    return view;
}

static json_t *pin_view(const runs *self, const bookmark *mark)
{
    json_t *view = mark->pinned ? bookmark_view(self, mark) : NULL;
    if (view) {
        field_set_text(view, "title", mark->title);
        field_set_text(view, "created_at", clock_format(mark->pinned).text);
    }
    return view;
}

static bool is_listed_for(const bookmark *mark, const identity *who)
{
    return mark && text_equal(mark->tenant, who->tenant) && bookmark_is_managed_by(mark, who);
}

static void refuse_as_absent(call *asked)
{
    refuse(asked, KIND_NOT_FOUND, "there is no such share; it may have been withdrawn");
}

/* False after refusing the call. */
static bool may_bookmark(const runs *self, call *asked, const run *found)
{
    failure why;
    if (run_was_just_erased(self, found))
        fail(&why, KIND_NOT_FOUND, "the run has just been deleted");
    else if (bookmark_check(self, found, &why))
        return true;
    refuse_with(asked, &why);
    return false;
}

/* Sharing. A conversation's share grows as each earlier run is read, and the call's `name` says
 * which share that is. */

static share *share_named(const runs *self, const call *asked)
{
    return share_with_id(self, call_text(asked, "name"));
}

static void finish_sharing(runs *self, call *asked)
{
    json_t *view = share_view(self, share_named(self, asked), &asked->who);
    if (view)
        reply(asked, json_pack("{so}", "share", view));
    else
        refuse_as_absent(asked);
}

typedef struct {
    runs *owner;
    call *asked;
    int64_t before; /* when the run began that follows the one being read */
} pending_call;

static void read_then(pending_call waiting, void (*handler)(void *state, findings found))
{
    pending_call *due = NEW(pending_call);
    *due = waiting;
    store_then(due->owner->on.store, CHANNEL_RECORDS, (continuation){handler, due, free});
}

/* The caller destroys it. NULL unless the record is of a finished run that is still there. */
static run *kept_run_from(const runs *self, bytes *record)
{
    run *stored = run_from_record(record, &self->on.env->config);
    if (stored &&
        !(stored->finished && run_is_kept(self, stored) && !run_was_just_erased(self, stored)))
        run_destroy(&stored);
    return stored;
}

static void add_turn(runs *self, call *asked, share *grown, const run *turn);

/* Nobody shares on what a colleague has shared with them. Nor is a run shared that an idempotency
 * key has since made under the same id. */
static void on_earlier_turn(void *state, findings found)
{
    AUTO_FREE pending_call *due = state;
    runs *self = due->owner;
    share *grown = share_named(self, due->asked);
    const bookmark *last = bookmark_of_share(self, grown);
    run *earlier = kept_run_from(self, found.values[0]);
    failure why;
    if (last && earlier && earlier->created < due->before &&
        text_equal(earlier->user, last->user) && may_see(self, &due->asked->who, earlier) &&
        bookmark_check(self, earlier, &why))
        add_turn(self, due->asked, grown, earlier);
    else
        finish_sharing(self, due->asked);
    run_destroy(&earlier);
}

static void add_turn(runs *self, call *asked, share *grown, const run *turn)
{
    share_add_run(self, grown, turn);
    const json_t *followed = json_array_get(turn->history, json_array_size(turn->history) - 1);
    if (grown->is_conversation && field_text(followed, "id") && grown->runs.count < TURNS_MAX) {
        run_fetch(self, field_text(followed, "id"));
        read_then((pending_call){self, asked, turn->created}, on_earlier_turn);
    } else {
        finish_sharing(self, asked);
    }
}

/* Sharing the same again gives the same link. */
static void begin_sharing(runs *self, const run *found, void *context)
{
    call *asked = context;
    if (!may_bookmark(self, asked, found))
        return;
    bool is_conversation = call_flag(asked, "conversation");
    share *made = share_of_run(self, found->id, is_conversation);
    if (!made) {
        short_text id = short_format("%.*s", SHARE_ID_SIZE, env_draw(self->on.env).hex);
        made = record_change(self->shares, id.text);
        made->is_conversation = is_conversation;
        made->created = self->on.env->now;
    }
    field_set_text(asked->body->head, "name", record_name(made));
    add_turn(self, asked, made, found);
}

void on_share_add(runs *self, call *asked)
{
    const json_t *conversation = call_field(asked, "conversation");
    if (conversation && !json_is_boolean(conversation))
        refuse(asked, KIND_INVALID_REQUEST, "\"conversation\" must be true or false");
    else
        run_find(self, &asked->who, call_text(asked, "run"),
                 receiver_for_call(asked, begin_sharing));
}

static int newest_share_first(const void *left, const void *right)
{
    const share *one = *(void *const *)left;
    const share *other = *(void *const *)right;
    return (one->created < other->created) - (one->created > other->created);
}

void on_share_list(runs *self, call *asked)
{
    AUTO_RECORDS record_list all = records_under(self->shares, "");
    if (all.count > 1)
        qsort((void *)all.items, all.count, sizeof *all.items, newest_share_first);
    json_t *views = json_array();
    for (size_t i = 0; i < all.count; i++)
        if (is_listed_for(bookmark_of_share(self, all.items[i]), &asked->who))
            json_array_append_new(views, share_view(self, all.items[i], &asked->who));
    reply(asked, json_pack("{so}", "shares", views));
}

/* Opening a share. NULL after refusing the call. */
static share *share_requested(const runs *self, call *asked)
{
    share *found = share_named(self, asked);
    const bookmark *mark = bookmark_of_share(self, found);
    const identity *who = &asked->who;
    const source *read = mark ? source_with_id(self->on.known, mark->source_id) : NULL;
    failure why;
    if (!read || !(who->spans_tenants || text_equal(who->tenant, mark->tenant)))
        refuse_as_absent(asked);
    else if (!who->spans_tenants && !source_named(self->on.known, who, read->name, &why))
        refuse(asked, KIND_NOT_FOUND,
               "this share is of a database that you have no access to; an admin can grant that");
    else
        return found;
    return NULL;
}

static void on_turns(void *state, findings found)
{
    AUTO_FREE pending_call *due = state;
    runs *self = due->owner;
    const identity *who = &due->asked->who;
    const share *opened = share_requested(self, due->asked);
    if (!opened)
        return;
    json_t *turns = json_array();
    for (size_t i = found.count; i-- > 0;) {
        run *turn = kept_run_from(self, found.values[i]);
        if (turn)
            json_array_append_new(turns, json_pack("{ssss?sbsb}", "id", turn->id, "question",
                                                   turn->request.question, "follows",
                                                   turn->history != NULL, "covered",
                                                   run_is_covered(self, who, turn)));
        run_destroy(&turn);
    }
    json_t *view = share_view(self, opened, who);
    json_object_set_new(view, "runs", turns);
    reply(due->asked, json_pack("{so}", "share", view));
}

void on_share_get(runs *self, call *asked)
{
    const share *opened = share_requested(self, asked);
    if (!opened)
        return;
    for (size_t i = 0; i < opened->runs.count; i++)
        run_fetch(self, opened->runs.items[i]);
    read_then((pending_call){.owner = self, .asked = asked}, on_turns);
}

/* The plan, and not the question: a follow-up means something else without its conversation. */
static json_t *request_to_repeat(const runs *self, const run *shared)
{
    static const char *const kept[] = {"db", "also", "params", "sql", NULL};
    json_auto_t *given = shape_to_json(&run_request_shape, &shared->request);
    json_auto_t *view = run_view(shared, &self->on.env->config);
    json_t *request = json_object();
    fields_copy(request, given, kept);
    if (!shared->request.sql)
        field_set(request, "plan", field(view, "plan"));
    if (shared->request.row_cap > 0)
        field_set_integer(request, "row_cap", shared->request.row_cap);
    if (shared->request.timeout > 0)
        field_set_number(request, "timeout", shared->request.timeout);
    return request;
}

static void repeat(runs *self, const run *shared, void *context)
{
    call *asked = context;
    if (!share_requested(self, asked))
        return;
    json_auto_t *request = request_to_repeat(self, shared);
    if (!field(request, "sql") && !field(request, "plan")) {
        refuse(asked, KIND_INVALID_REQUEST, "the shared run ended before it had a query to run");
        return;
    }
    field_set(request, "idempotency_key", call_field(asked, "idempotency_key"));
    field_set(asked->body->head, "request", request);
    on_submit(self, asked);
}

void on_share_run(runs *self, call *asked)
{
    const share *opened = share_requested(self, asked);
    if (!opened)
        return;
    const char *wanted = field_text_or(asked->body->head, "run", opened->runs.items[0]);
    for (size_t i = 0; i < opened->runs.count; i++) {
        if (text_equal(opened->runs.items[i], wanted)) {
            run_find(self, NULL, wanted, receiver_for_call(asked, repeat));
            return;
        }
    }
    refuse(asked, KIND_NOT_FOUND, "the share has no such run");
}

void on_share_remove(runs *self, call *asked)
{
    share *found = share_named(self, asked);
    const bookmark *mark = bookmark_of_share(self, found);
    if (mark && bookmark_is_managed_by(mark, &asked->who)) {
        share_withdraw(self, found);
        reply(asked, NULL);
    } else if (mark && text_equal(mark->tenant, asked->who.tenant)) {
        refuse(asked, KIND_UNAUTHORIZED, "only %s or an admin may withdraw this share", mark->user);
    } else {
        refuse_as_absent(asked);
    }
}

/* Pins. */

static void pin(runs *self, const run *found, void *asked)
{
    if (!may_bookmark(self, asked, found))
        return;
    bookmark_pin(self, found);
    reply(asked, json_pack("{so?}", "pin", pin_view(self, bookmark_of(self, found->id))));
}

void on_pin_add(runs *self, call *asked)
{
    run_find(self, &asked->who, call_text(asked, "name"), receiver_for_call(asked, pin));
}

static void unpin(runs *self, const run *found, void *asked)
{
    bookmark *mark = bookmark_of(self, found->id);
    if (mark)
        bookmark_unpin(mark);
    reply(asked, NULL);
}

/* Whoever has lost access to their run cannot find it, and may still let it go. */
void on_pin_remove(runs *self, call *asked)
{
    bookmark *mark = bookmark_of(self, call_text(asked, "name"));
    if (mark && bookmark_is_managed_by(mark, &asked->who)) {
        bookmark_unpin(mark);
        reply(asked, NULL);
    } else {
        run_find(self, &asked->who, call_text(asked, "name"), receiver_for_call(asked, unpin));
    }
}

static int newest_pin_first(const void *left, const void *right)
{
    const bookmark *one = *(void *const *)left;
    const bookmark *other = *(void *const *)right;
    return (one->pinned < other->pinned) - (one->pinned > other->pinned);
}

void on_pin_list(runs *self, call *asked)
{
    AUTO_RECORDS record_list all = records_under(self->bookmarks, "");
    if (all.count > 1)
        qsort((void *)all.items, all.count, sizeof *all.items, newest_pin_first);
    json_t *views = json_array();
    for (size_t i = 0; i < all.count; i++)
        if (is_listed_for(all.items[i], &asked->who))
            json_array_append_new(views, pin_view(self, all.items[i]));
    reply(asked, json_pack("{so}", "pins", views));
}
