#include "gateway/http/row_stream.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <stdlib.h>

typedef struct {
    exchange *http;
    row_text *text;
    char *token;
    message *next; /* the request for the next group, until it is sent */
    int64_t call;
    bool is_broken;
} row_stream;

static bool take_group(row_stream *self, const message *reply, failure *why)
{
    if (!reply_accepted(reply, why) || !row_text_feed(self->text, reply, why))
        return false;
    self->next = next_group_request(reply);
    return true;
}

static void on_group(void *context, const message *reply)
{
    row_stream *self = context;
    failure why;
    self->is_broken = !take_group(self, reply, &why);
    if (self->is_broken)
        log_write(LEVEL_WARNING, NULL, "a download was broken off: %s", why.message);
    exchange_wake(self->http);
}

static void ask_for_group(row_stream *self)
{
    if (self->token) {
        field_set_text(self->next->head, "type", "redeem");
        field_set_text(self->next->head, "token", self->token);
    } else if (exchange_query(self->http, "tenant")) {
        field_set_text(self->next->head, "tenant", exchange_query(self->http, "tenant"));
    }
    const char *key = self->token ? setting_text("gateway_key") : exchange_key(self->http);
    self->call =
        calls_start(exchange_gateway(self->http)->broker, key, &self->next, on_group, self);
}

static body_state write_rows(void *context, buffer *out)
{
    row_stream *self = context;
    if (self->is_broken)
        return BODY_BREAKS;
    row_text_state state = row_text_append(self->text, out);
    if (state == ROW_TEXT_NEEDS_GROUP && self->next)
        ask_for_group(self);
    return state == ROW_TEXT_ENDED ? BODY_ENDS : BODY_GOES_ON;
}

static void release(void *context)
{
    row_stream *self = context;
    calls_forget(exchange_gateway(self->http)->broker, self->call);
    row_text_destroy(&self->text);
    message_destroy(&self->next);
    free(self->token);
    free(self);
}

bool row_stream_open(exchange *http, const message *first, row_text *text, const char *token,
                     body_writer *out)
{
    row_stream *self = NEW(row_stream);
    *self = (row_stream){.http = http, .text = text, .token = text_copy(token)};
    failure why;
    if (!take_group(self, first, &why)) {
        release(self);
        exchange_fail(http, &why);
        return false;
    }
    *out = (body_writer){write_rows, release, self};
    return true;
}
