#include "client/cli/groups.h"
#include "client/console/terminal.h"
#include "common/json.h"
#include <stdio.h>

static message *await_reply(connection *broker, int64_t id, failure *why)
{
    for (;;) {
        message *incoming = connection_receive(broker, -1);
        bool is_it = incoming && field_integer(incoming->head, "id", 0) == id;
        if (is_it && reply_accepted(incoming, why))
            return incoming;
        message_destroy(&incoming);
        if (is_it)
            return NULL;
    }
}

bool groups_visit(connection *broker, const message *first, group_visitor *visit, void *context,
                  failure *why)
{
    AUTO_MESSAGE message *later = NULL;
    for (const message *reply = first; reply; reply = later) {
        /* The next group travels while this one is written. */
        message *request = next_group_request(reply);
        int64_t id = request ? connection_send(broker, &request) : 0;
        if (!visit(reply, context, why)) {
            connection_forget(broker, id);
            return false;
        }
        if (id == 0)
            return true;
        message_destroy(&later);
        later = await_reply(broker, id, why);
    }
    return failure_reword(why, why->kind, "the rows above are not all: %s", why->message);
}

static bool print_group(const message *reply, void *context, failure *why)
{
    row_text *text = context;
    if (!row_text_feed(text, reply, why))
        return false;
    bool needs_care = row_text_is_csv(text) && terminal_is_live(stdout);
    AUTO_BUFFER buffer helping = {0};
    for (row_text_state state = ROW_TEXT_GOES_ON; state == ROW_TEXT_GOES_ON;) {
        buffer_truncate(&helping, 0);
        state = row_text_append(text, &helping);
        if (needs_care)
            say(stdout, STYLE_PLAIN, "%s", buffer_text(&helping));
        else if (fwrite(buffer_text(&helping), 1, helping.size, stdout) != helping.size)
            return fail(why, KIND_INVALID_REQUEST, "cannot write the rows: %m");
    }
    return true;
}

bool groups_print(connection *broker, const message *first, row_text *text, failure *why)
{
    return groups_visit(broker, first, print_group, text, why);
}
