/* askq schedule, delivery and webhook. */
#include "client/cli/answer.h"
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/cli/submit.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include "common/text.h"

enum { LISTED_DELIVERIES = 50 };

static void print_added(const json_t *added)
{
    say(stdout, STYLE_PLAIN,
        "Added the schedule %s. It follows the clock in %s, and next runs at %s.\n",
        field_text_or(added, "id", ""), field_text_or(added, "timezone", ""),
        field_text_or(added, "next_at", ""));
    if (field(added, "secret"))
        say(stdout, STYLE_PLAIN, "Your webhooks are signed with the secret %s\n",
            field_text_or(added, "secret", ""));
}

bool command_schedule_add(invocation *call)
{
    json_auto_t *values = read_assignments(call);
    if (!values)
        return false;
    json_t *fields = invocation_fields(call, "saved", NAMES("timezone", "when"));
    field_set_text(fields, "cron", call->arguments[1]);
    field_set(fields, "params", json_object_size(values) > 0 ? values : NULL);
    field_set(fields, "emails", field(call->flags, "email"));
    field_set(fields, "webhooks", field(call->flags, "webhook"));
    AUTO_MESSAGE message *reply = invocation_request(call, "schedule.add", fields);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_added(field(reply->head, "schedule"));
    return reply != NULL;
}

/* Takes `fields`. Gives a new object of the list `name`, and the cursor that follows it. */
static json_t *read_pages(invocation *call, const char *type, json_t *fields, const char *name,
                          int64_t wanted)
{
    json_auto_t *filter = fields;
    json_auto_t *items = json_array();
    do {
        field_set_integer(filter, "limit", wanted);
        AUTO_MESSAGE message *page = invocation_request(call, type, json_copy(filter));
        if (!page)
            return NULL;
        json_array_extend(items, field(page->head, name));
        wanted -= (int64_t)json_array_size(field(page->head, name));
        field_set(filter, "cursor", field(page->head, "next"));
    } while (field(filter, "cursor") && wanted > 0);
    return json_pack("{sO sO?}", name, items, "next", field(filter, "cursor"));
}

static void print_schedules(json_t *all)
{
    size_t index;
    json_t *each;
    json_array_foreach (all, index, each) {
        json_t *recipients = json_copy(field(each, "emails"));
        json_array_extend(recipients, field(each, "webhooks"));
        json_object_set_new(each, "to", recipients);
    }
    print_records(all, NAMES("id", "saved", "cron", "timezone", "state", "next_at", "last_state",
                             "user", "when", "to"));
    json_array_foreach (all, index, each) {
        bool has_stopped = text_equal(field_text(each, "state"), "stopped");
        if (field(each, "reason"))
            say(stderr, STYLE_WARNING, "%s %s: %s\n", field_text_or(each, "id", ""),
                has_stopped ? "has stopped" : "is late",
                field_text_or(field(each, "reason"), "message", ""));
    }
}

bool command_schedule_list(invocation *call)
{
    json_t *filter =
        call->arguments[0] ? invocation_fields(call, "saved", NO_NAMES) : json_object();
    json_auto_t *listing = read_pages(call, "schedule.list", filter, "schedules", INT32_MAX);
    if (listing && call->json)
        print_json(listing);
    else if (listing)
        print_schedules(field(listing, "schedules"));
    return listing != NULL;
}

static bool change(invocation *call, const char *type, const char *confirmation)
{
    return invocation_change(call, type, invocation_fields(call, "name", NO_NAMES), confirmation);
}

bool command_schedule_pause(invocation *call)
{
    return change(call, "schedule.pause", "Paused the schedule");
}

bool command_schedule_resume(invocation *call)
{
    return change(call, "schedule.resume", "Resumed the schedule");
}

bool command_schedule_remove(invocation *call)
{
    return change(call, "schedule.remove", "Removed the schedule");
}

bool command_schedule_run(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "schedule.run", invocation_fields(call, "name", NO_NAMES));
    return reply &&
           await_and_show_run(call, "wait", json_pack("{sO?}", "run", field(reply->head, "run")));
}

static void print_deliveries(json_t *all)
{
    size_t index;
    json_t *each;
    json_array_foreach (all, index, each) {
        const char *error = field_text(field(each, "error"), "message");
        bool has_arrived = text_equal(field_text(each, "state"), "delivered");
        field_set_text(each, "problem", field_text_or(each, "waiting", has_arrived ? NULL : error));
    }
    print_records(all, NAMES("id", "created_at", "saved", "to", "state", "attempts", "problem"));
}

bool command_delivery_list(invocation *call)
{
    int64_t limit = field_integer(call->flags, "limit", LISTED_DELIVERIES);
    json_t *filter = invocation_flags(call, NAMES("state"));
    field_set_text(filter, "schedule", call->arguments[0]);
    json_auto_t *listing =
        read_pages(call, "delivery.list", filter, "deliveries", limit > 0 ? limit : INT32_MAX);
    if (listing && call->json)
        print_json(listing);
    else if (listing)
        print_deliveries(field(listing, "deliveries"));
    return listing != NULL;
}

bool command_delivery_retry(invocation *call)
{
    return change(call, "delivery.retry", "Queued the delivery");
}

bool command_webhook_secret(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "webhook.secret", invocation_flags(call, NAMES("renew")));
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        say(stdout, STYLE_PLAIN, "%s\n", field_text_or(reply->head, "secret", ""));
    return reply != NULL;
}
