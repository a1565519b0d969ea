#include "gateway/api/shares.h"
#include "client/shares.h"
#include "common/json.h"
#include "common/settings.h"
#include "gateway/api/relay.h"

static json_t *linked(json_t *share)
{
    share_add_link(share, setting_text("public_url") ? setting_text("public_url") : "");
    return share;
}

void shares_send_new(exchange *http, const message *reply)
{
    exchange_respond(http, response_json(MHD_HTTP_CREATED, linked(field(reply->head, "share"))));
}

void shares_send_one(exchange *http, const message *reply)
{
    exchange_respond(http, response_json(MHD_HTTP_OK, linked(field(reply->head, "share"))));
}

void shares_send_list(exchange *http, const message *reply)
{
    size_t index;
    json_t *share;
    json_array_foreach (field(reply->head, "shares"), index, share)
        linked(share);
    relay_fields(http, reply);
}
