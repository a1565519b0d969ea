#include "gateway/api/saved.h"
#include "common/json.h"
#include "gateway/api/input.h"
#include "gateway/api/relay.h"

static void list(exchange *http, const char *type, const char *const *filters)
{
    AUTO_MESSAGE message *request = input_request(http, type, "name");
    for (; *filters; filters++)
        input_copy_query(http, request, *filters);
    if (input_copy_counts(http, request->head, (const char *[]){"limit", NULL}))
        exchange_call(http, &request, relay_fields);
}

void saved_list(exchange *http)
{
    list(http, "saved.list", (const char *[]){"db", NULL});
}

void schedules_list(exchange *http)
{
    list(http, "schedule.list", (const char *[]){"saved", "cursor", NULL});
}

void deliveries_list(exchange *http)
{
    list(http, "delivery.list", (const char *[]){"state", "schedule", "run", "cursor", NULL});
}

void webhook_renew_secret(exchange *http)
{
    message *request = input_request(http, "webhook.secret", "name");
    field_set_flag(request->head, "renew", true);
    exchange_call(http, &request, relay_fields);
}
