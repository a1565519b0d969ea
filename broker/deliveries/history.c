/* Calls about deliveries. A user has their own, and an admin all of the tenant's. */
#include "broker/deliveries/state.h"
#include "common/clock.h"

enum { USUAL_PAGE = 50, PAGE_MAX = 500 };

static bool is_theirs(const identity *who, const delivery *shown)
{
    return !shown->is_withdrawn && (who->admin || text_equal(who->user, shown->user));
}

static void set_time(json_t *view, const char *name, int64_t time)
{
    field_set_text(view, name, time ? clock_format(time).text : NULL);
}

static json_t *delivery_view(const delivery *shown, bool has_courier)
{
    bool is_pending = shown->state == DELIVERY_PENDING;
    json_t *view = json_pack(
        "{ss ss ss ss ss ss? ss? sI}", "id", shown->id, "state", delivery_state_names[shown->state],
        "by", delivery_kind_names[shown->kind], "to", shown->to, "user", shown->user, "saved",
        shown->saved, "schedule", shown->schedule, "attempts", (json_int_t)shown->attempts);
    field_set_text(view, "run", shown->run);
    set_time(view, "created_at", shown->created);
    set_time(view, "next_attempt_at", is_pending ? shown->next_attempt : 0);
    set_time(view, "finished_at", shown->finished);
    json_object_set_new(view, "error", shown->error ? failure_to_json(shown->error) : json_null());
    if (is_pending && !has_courier)
        field_set_text(view, "waiting", "no courier worker is connected");
    return view;
}

/* Sorts by age, and is what a page's `next` holds. */
static short_text cursor_of(const delivery *listed)
{
    return short_format("%016" PRIx64 "%s", listed->created, listed->id);
}

static int newest_first(const void *left, const void *right)
{
    const delivery *one = *(void *const *)left;
    const delivery *other = *(void *const *)right;
    if (one->created != other->created)
        return one->created < other->created ? 1 : -1;
    return strcmp(other->id, one->id);
}

static bool matches(const call *asked, const char *name, const char *value)
{
    return !call_field(asked, name) || text_equal(call_text(asked, name), value);
}

static record_list deliveries_wanted(const deliveries *self, const call *asked)
{
    record_list found = records_under(self->all, short_join(asked->who.tenant, ':', "").text);
    const char *cursor = call_text(asked, "cursor");
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++) {
        delivery *each = found.items[i];
        if (is_theirs(&asked->who, each) && matches(asked, "schedule", each->schedule) &&
            matches(asked, "run", each->run) &&
            matches(asked, "state", delivery_state_names[each->state]) &&
            (!cursor || strcmp(cursor_of(each).text, cursor) < 0))
            found.items[kept++] = each;
    }
    found.count = kept;
    if (kept > 1)
        qsort((void *)found.items, kept, sizeof *found.items, newest_first);
    return found;
}

void on_delivery_list(deliveries *self, call *asked)
{
    int64_t most = field_integer(asked->body->head, "limit", USUAL_PAGE);
    if (call_field(asked, "state") && !text_in(call_text(asked, "state"), delivery_state_names)) {
        refuse(asked, KIND_INVALID_REQUEST, "\"state\" must be pending, delivered or dead");
        return;
    }
    size_t page = most > 0 && most < PAGE_MAX ? (size_t)most : PAGE_MAX;
    AUTO_RECORDS record_list found = deliveries_wanted(self, asked);
    bool has_courier = deliveries_have_courier(self);
    json_t *views = json_array();
    for (size_t i = 0; i < found.count && i < page; i++)
        json_array_append_new(views, delivery_view(found.items[i], has_courier));
    json_t *fields = json_pack("{so}", "deliveries", views);
    field_set_text(fields, "next",
                   found.count > page ? cursor_of(found.items[page - 1]).text : NULL);
    reply(asked, fields);
}

void on_delivery_retry(deliveries *self, call *asked)
{
    const char *id = field_text_or(asked->body->head, "name", "");
    delivery *found = record_find(self->all, short_join(asked->who.tenant, ':', id).text);
    failure why;
    if (!found || !is_theirs(&asked->who, found)) {
        refuse(asked, KIND_NOT_FOUND, "there is no delivery %.100s", id);
    } else if (found->state != DELIVERY_DEAD) {
        refuse(asked, KIND_INVALID_REQUEST, "the delivery %s is %s, and not a dead letter", id,
               delivery_state_names[found->state]);
    } else if (!deliveries_have_room(self, found->tenant, &why) ||
               !rate_take(self->on.payers, &asked->who, &why)) {
        refuse_with(asked, &why);
    } else {
        found->attempts_before = found->attempts;
        found->next_attempt = self->on.env->now;
        delivery_set_state(found, DELIVERY_PENDING);
        reply(asked,
              json_pack("{so}", "delivery", delivery_view(found, deliveries_have_courier(self))));
    }
}

void on_webhook_secret(deliveries *self, call *asked)
{
    const identity *who = &asked->who;
    if (call_flag(asked, "renew"))
        webhook_secret_discard(self, who->tenant, who->user);
    reply(asked, json_pack("{ss}", "secret", webhook_secret(self, who->tenant, who->user)));
}
