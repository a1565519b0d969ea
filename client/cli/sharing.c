/* askq share and askq pin. */
#include "client/cli/answer.h"
#include "client/cli/commands.h"
#include "client/cli/figures.h"
#include "client/cli/home.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "client/shares.h"
#include "common/digest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <string.h>

/* The web page's address is known only from a setting, or in the gateway's own home. */
static void add_link(json_t *share)
{
    AUTO_FREE char *local = setting_text("broker") ? NULL : home_read_line("run/gateway.url");
    const char *base = setting_text("public_url") ? setting_text("public_url") : local;
    if (base)
        share_add_link(share, base);
}

/* The first argument is a share's id, or its link. */
static json_t *share_fields(const invocation *call)
{
    const char *slash = strrchr(call->arguments[0], '/');
    json_t *fields = json_object();
    field_set_text(fields, "name", slash ? slash + 1 : call->arguments[0]);
    return fields;
}

bool command_share(invocation *call)
{
    AUTO_MESSAGE message *reply = invocation_request(
        call, "share.add", invocation_fields(call, "run", NAMES("conversation")));
    if (!reply)
        return false;
    json_t *share = field(reply->head, "share");
    add_link(share);
    if (call->json) {
        print_reply(reply);
        return true;
    }
    const char *id = field_text_or(share, "id", "");
    long long count = field_integer(share, "run_count", 0);
    say(stdout, STYLE_PLAIN, "%s\n", field_text_or(share, "url", id));
    say(stderr, STYLE_DIM,
        "Shared %lld run%s with those of your tenant whose access covers %s.\n"
        "`askq share remove %s` withdraws the link.\n",
        count, count == 1 ? "" : "s", count == 1 ? "it" : "them", id);
    return true;
}

bool command_share_list(invocation *call)
{
    AUTO_MESSAGE message *reply = invocation_request(call, "share.list", NULL);
    if (!reply)
        return false;
    size_t index;
    json_t *share;
    json_array_foreach (field(reply->head, "shares"), index, share)
        add_link(share);
    if (call->json)
        print_reply(reply);
    else
        print_records(field(reply->head, "shares"),
                      NAMES("id", "user", "db", "run_count", "title"));
    return true;
}

static bool show_turn(invocation *call, const json_t *share, const json_t *turn)
{
    const char *id = field_text_or(turn, "id", "");
    if (field_text(turn, "question"))
        say(stdout, STYLE_BOLD, "== %s\n", field_text(turn, "question"));
    if (!field_flag(turn, "covered")) {
        (void)fflush(stdout);
        say(stderr, STYLE_WARNING,
            "This answer was made with access that you do not have. To run it under your own:\n"
            "askq share run %s %s\n",
            field_text_or(share, "id", ""), id);
        return true;
    }
    json_t *fields = json_pack("{ss}", "run", id);
    ask_for_groups(call, fields);
    AUTO_MESSAGE message *reply = invocation_request(call, "get", fields);
    return reply && show_run(call, reply);
}

bool command_share_show(invocation *call)
{
    AUTO_MESSAGE message *reply = invocation_request(call, "share.get", share_fields(call));
    if (!reply)
        return false;
    json_t *share = field(reply->head, "share");
    add_link(share);
    if (call->json)
        print_reply(reply);
    bool is_covered = true;
    size_t index;
    json_t *turn;
    json_array_foreach (field(share, "runs"), index, turn) {
        is_covered &= field_flag(turn, "covered");
        if (!call->json && index > 0)
            putchar('\n');
        if (!call->json && !show_turn(call, share, turn))
            return false;
    }
    call->exit_status = is_covered ? 0 : EXIT_REFUSED;
    return true;
}

bool command_share_run(invocation *call)
{
    if (!figures_check_chart(call))
        return false;
    json_t *fields = share_fields(call);
    field_set_text(fields, "run", call->arguments[1]);
    field_set_text(fields, "idempotency_key", digest_random().hex);
    field_set_flag(fields, "wait", true);
    return await_and_show_run(call, "share.run", fields);
}

bool command_share_remove(invocation *call)
{
    return invocation_change(call, "share.remove", share_fields(call), "Withdrew");
}

bool command_pin(invocation *call)
{
    return invocation_change(call, "pin.add", invocation_fields(call, "name", NO_NAMES), "Pinned");
}

bool command_pin_list(invocation *call)
{
    return invocation_list(call, "pin.list", "pins", NAMES("run", "user", "db", "title"));
}

bool command_pin_remove(invocation *call)
{
    return invocation_change(call, "pin.remove", invocation_fields(call, "name", NO_NAMES),
                             "Unpinned");
}
