#include "gateway/api/audit.h"
#include "client/audit_pages.h"
#include "common/json.h"
#include "common/memory.h"
#include "gateway/api/input.h"
#include "gateway/api/relay.h"
#include <stdlib.h>

/* The broker reads a little of the log for each call. After so many, the client gets a cursor. */
enum { LIMIT_USUAL = 100, LIMIT_MAX = 1000, CALLS_MAX = 400, HELD_MAX_BYTES = 8 << 20 };

typedef struct {
    json_t *request;
    json_t *entries;
    int64_t wanted;
    int calls;
    size_t held_bytes;
} search;

static void search_release(void *state)
{
    search *self = state;
    json_decref(self->request);
    json_decref(self->entries);
    free(self);
}

static reply_handler on_page;

static void read_on(exchange *http, search *self)
{
    message *request = message_with("audit", json_copy(self->request));
    field_set_integer(request->head, "limit",
                      self->wanted - (int64_t)json_array_size(self->entries));
    exchange_call(http, &request, on_page);
}

static void on_page(exchange *http, const message *reply)
{
    search *self = exchange_attached(http);
    json_t *next = audit_page_take(reply, self->entries);
    self->held_bytes += message_body_size(reply);
    if (next && (int64_t)json_array_size(self->entries) < self->wanted &&
        ++self->calls < CALLS_MAX && self->held_bytes < HELD_MAX_BYTES) {
        field_set(self->request, "cursor", next);
        read_on(http, self);
        return;
    }
    json_auto_t *body = json_pack("{sOsO?}", "entries", self->entries, "next", next);
    exchange_respond(http, response_json(MHD_HTTP_OK, body));
}

void audit_search(exchange *http)
{
    AUTO_MESSAGE message *request = input_request(http, "audit", "name");
    for (const char *const *name = audit_filter_names; *name; name++)
        input_copy_query(http, request, *name);
    input_copy_query(http, request, "cursor");
    if (!input_copy_counts(http, request->head, (const char *[]){"limit", NULL}))
        return;
    int64_t wanted = field_integer(request->head, "limit", LIMIT_USUAL);
    search *self = NEW(search);
    *self = (search){.request = json_incref(request->head),
                     .entries = json_array(),
                     .wanted = wanted > 0 && wanted < LIMIT_MAX ? wanted : LIMIT_MAX};
    exchange_attach(http, self, search_release);
    read_on(http, self);
}

void audit_spending(exchange *http)
{
    message *request = input_request(http, "cost", "name");
    input_copy_query(http, request, "month");
    input_copy_query(http, request, "user");
    exchange_call(http, &request, relay_fields);
}
