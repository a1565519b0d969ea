#include "gateway/api/downloads.h"
#include "client/run_output.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/http/row_stream.h"
#include "proto/table_header.h"
#include <ctype.h>
#include <string.h>

/* Anything else is sent as plain bytes, so that no page of ours can load it as script or style. */
static const char *const kept_media_types[] = {
    "image/png", "image/jpeg", "image/svg+xml", "application/pdf",
    "text/csv",  "text/plain", MEDIA_JSON,      NULL,
};
static const char *const inline_media_types[] = {"image/png", "image/jpeg", NULL};

static bool is_plain(char character)
{
    return isalnum((unsigned char)character) || strchr("._-", character);
}

/* RFC 6266: a plain name for old clients, then the real one. */
static void name_download(response outgoing, const char *disposition, const char *name)
{
    AUTO_BUFFER buffer header = {0};
    buffer_printf(&header, "%s; filename=\"", disposition);
    for (const char *at = name; *at; at++)
        buffer_printf(&header, "%c", is_plain(*at) ? *at : '_');
    buffer_append_text(&header, "\"; filename*=UTF-8''");
    for (const char *at = name; *at; at++)
        buffer_printf(&header, is_plain(*at) ? "%c" : "%%%02X", (unsigned char)*at);
    response_set_header(outgoing, "Content-Disposition", buffer_text(&header));
}

static void refuse_other_kind(exchange *http)
{
    exchange_respond(http, response_error(MHD_HTTP_NOT_FOUND, KIND_NOT_FOUND,
                                          "this link was signed for something else"));
}

static void on_artifact(exchange *http, const message *reply)
{
    const char *media_type = field_text(reply->head, "media_type");
    if (!media_type) {
        refuse_other_kind(http);
        return;
    }
    if (!text_in(media_type, kept_media_types))
        media_type = "application/octet-stream";
    response outgoing = response_bytes(MHD_HTTP_OK, media_type, message_part(reply, 0));
    name_download(outgoing, text_in(media_type, inline_media_types) ? "inline" : "attachment",
                  field_text_or(reply->head, "name", "artifact"));
    exchange_respond(http, outgoing);
}

/* May take *rows. */
typedef response table_format(table **rows);

static response as_csv(table **rows)
{
    buffer text = {0};
    table_append_csv(&text, *rows);
    return response_buffer(MHD_HTTP_OK, "text/csv; charset=utf-8", &text);
}

static response as_json(table **rows)
{
    json_auto_t *header = table_header(*rows, false, false);
    json_object_set_new(header, "rows", json_array());
    return row_stream_response(MHD_HTTP_OK, header, rows);
}

static void export_answer(exchange *http, const message *reply, table_format *format,
                          const char *extension)
{
    const json_t *run = field(reply->head, "run");
    failure why;
    AUTO_TABLE table *rows =
        run && message_part(reply, 0) ? table_open(message_part(reply, 0), &why) : NULL;
    if (!rows) {
        refuse_other_kind(http);
        return;
    }
    /* A CSV has nowhere to say that it was cut, so its name does. */
    bool cut = table_truncated(rows) || field_flag(field(run, "answer"), "truncated");
    AUTO_FREE char *name = text_format("askq-%s%s.%s", field_text_or(run, "id", ""),
                                       cut ? "-truncated" : "", extension);
    response outgoing = format(&rows);
    name_download(outgoing, "attachment", name);
    response_set_header(outgoing, "X-Askq-Truncated", cut ? "true" : "false");
    exchange_respond(http, outgoing);
}

static void on_csv(exchange *http, const message *reply)
{
    export_answer(http, reply, as_csv, "csv");
}

static void on_json(exchange *http, const message *reply)
{
    export_answer(http, reply, as_json, "json");
}

static void redeem(exchange *http, reply_handler *on_redeemed)
{
    message *request = message_new("redeem");
    field_set_text(request->head, "token", exchange_argument(http));
    exchange_call_as_gateway(http, &request, on_redeemed);
}

void downloads_artifact(exchange *http)
{
    redeem(http, on_artifact);
}

void downloads_csv(exchange *http)
{
    redeem(http, on_csv);
}

void downloads_json(exchange *http)
{
    redeem(http, on_json);
}
