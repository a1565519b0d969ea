#include "gateway/api/probes.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <string.h>

enum { PROBE_PATIENCE_MS = 2000 };

void probes_alive(exchange *http)
{
    json_auto_t *body = json_pack("{ss}", "status", "ok");
    exchange_respond(http, response_json(MHD_HTTP_OK, body));
}

/* Other requests wait out a broker's restart. A probe says at once how things stand. */
static void probe(exchange *http, const char *type, reply_handler *on_reply)
{
    const broker_link *link = exchange_gateway(http)->link;
    if (link_current_state(link) != LINK_ACTIVE) {
        failure why;
        fail(&why, KIND_NO_BROKER, "no active broker answers%s%s", *link_reason(link) ? ": " : "",
             link_reason(link));
        exchange_fail(http, &why);
        return;
    }
    message *request = message_new(type);
    exchange_call_as_gateway(http, &request, on_reply);
    exchange_limit_wait(http, PROBE_PATIENCE_MS);
}

static bool check_roles(const json_t *workers, failure *why)
{
    AUTO_FREE char *roles = text_copy(setting_text("ready_roles"));
    char *rest = roles;
    while (rest) {
        const char *role = strsep(&rest, ", ");
        if (*role && field_integer(workers, role, 0) == 0)
            return fail(why, KIND_OVERLOADED, "no %s is connected", role);
    }
    return true;
}

static void on_health(exchange *http, const message *reply)
{
    failure why;
    if (!check_roles(field(reply->head, "workers"), &why)) {
        exchange_fail(http, &why);
        return;
    }
    json_auto_t *body = json_pack("{ss}", "status", "ready");
    fields_copy(body, reply->head, (const char *[]){"workers", "store_full", NULL});
    exchange_respond(http, response_json(MHD_HTTP_OK, body));
}

void probes_ready(exchange *http)
{
    probe(http, "health", on_health);
}

static void on_metrics(exchange *http, const message *reply)
{
    exchange_respond(http, response_bytes(MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                                          message_part(reply, 0)));
}

void probes_metrics(exchange *http)
{
    probe(http, "metrics", on_metrics);
}
