/* askq status and askq top. */
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "common/clock.h"
#include "common/json.h"
#include <math.h>

static void print_queues(json_t *queues)
{
    json_auto_t *rows = json_array();
    const char *role;
    json_t *queue;
    json_object_foreach (queues, role, queue) {
        field_set_text(queue, "queue", role);
        json_array_append(rows, queue);
    }
    print_records(rows, NAMES("queue", "depth", "running", "oldest_s"));
    json_object_foreach (queues, role, queue) {
        size_t index;
        json_t *cause;
        json_array_foreach (field(queue, "waiting"), index, cause) {
            say(stdout, STYLE_WARNING, "%s: %lld waiting (%s): %s\n", role,
                (long long)field_integer(cause, "count", 0), field_text_or(cause, "reason", ""),
                field_text_or(cause, "message", ""));
        }
    }
}

static void print_status(const json_t *status)
{
    if (field_text(status, "shortage"))
        say(stdout, STYLE_ERROR, "New runs are refused: %s\n\n", field_text(status, "shortage"));
    print_queues(field(status, "queues"));
    if (field(status, "workers")) {
        putchar('\n');
        print_records(field(status, "workers"), NAMES("role", "host", "pid", "slots", "running"));
        putchar('\n');
    }
    for (const char *const *name = NAMES("broker", "redis", "totals"); *name; name++) {
        AUTO_BUFFER buffer text = {0};
        append_plain_value(&text, field(status, *name));
        if (text.size > 0)
            say(stdout, STYLE_DIM, "%-7s %s\n", *name, text.data);
    }
}

bool command_status(invocation *call)
{
    AUTO_MESSAGE message *reply = invocation_request(call, "status", NULL);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_status(reply->head);
    return reply != NULL;
}

/* A restarted broker counts from 0 again, which must not show as a negative rate. */
static json_t *rates_between(const json_t *before, json_t *after, double seconds)
{
    json_t *rates = json_object();
    const char *name;
    json_t *count;
    json_object_foreach (after, name, count) {
        double added = json_number_value(count) - field_number(before, name, INFINITY);
        field_set_number(rates, name, round(10 * fmax(0, added) / seconds) / 10);
    }
    return rates;
}

static void print_frame(const invocation *call, const message *reply)
{
    if (call->json) {
        print_reply(reply);
        return;
    }
    (void)fputs(terminal_is_live(stdout) ? "\033[H\033[J" : "\n", stdout);
    AUTO_BUFFER buffer rates = {0};
    append_plain_value(&rates, field(reply->head, "rates"));
    say(stdout, STYLE_BOLD, "askq %.8s UTC", clock_format(clock_wall_us()).text + 11);
    say(stdout, STYLE_PLAIN, "%s%s\n\n", rates.size ? "  runs a second: " : "",
        buffer_text(&rates));
    print_status(reply->head);
}

bool command_top(invocation *call)
{
    /* With nobody watching, one update is the useful number. */
    int64_t updates = field_integer(call->flags, "count", terminal_is_live(stdout) ? INT64_MAX : 1);
    int interval_ms = (int)(1000 * fmin(fmax(field_number(call->flags, "interval", 1), 0.1), 3600));
    json_auto_t *totals = NULL;
    int64_t totals_ms = 0;
    for (int64_t update = 0; update < updates; update++) {
        if (update > 0) {
            /* Unlike a sleep, this keeps the link alive. Nothing is pending, so nothing comes. */
            (void)connection_receive(call->broker, interval_ms);
        }
        AUTO_MESSAGE message *reply = invocation_request(call, "status", NULL);
        if (!reply && update == 0)
            return false;
        if (!reply) {
            say(stderr, STYLE_WARNING, "%s\n", call->why.message);
            continue;
        }
        int64_t now_ms = clock_monotonic_ms();
        json_t *latest = field(reply->head, "totals");
        json_object_set_new(reply->head, "rates",
                            rates_between(totals, latest, (double)(now_ms - totals_ms + 1) / 1000));
        json_decref(totals);
        totals = json_incref(latest);
        totals_ms = now_ms;
        print_frame(call, reply);
        (void)fflush(stdout);
    }
    return true;
}
