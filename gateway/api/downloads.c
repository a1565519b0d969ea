#include "gateway/api/downloads.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/api/excel.h"
#include "gateway/api/input.h"
#include "gateway/http/row_stream.h"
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

static row_text *as_json(const json_t *answer)
{
    json_auto_t *document = json_object();
    fields_copy(
        document, answer,
        (const char *[]){"columns", "types", "meanings", "row_count", "truncated", "offset", NULL});
    json_object_set_new(document, "rows", json_array());
    return row_text_json(document);
}

static row_text *as_csv(const exchange *http)
{
    const char *mark = exchange_query(http, "spreadsheet");
    if (!mark)
        return row_text_csv();
    return row_text_spreadsheet(text_equal(mark, "comma") ? DECIMAL_COMMA : DECIMAL_POINT);
}

/* A CSV has nowhere to say that it was cut, so its name does. */
static void send_export(exchange *http, const json_t *run, response outgoing, const char *extension)
{
    bool cut = field_flag(field(run, "answer"), "truncated");
    AUTO_FREE char *name = text_format("askq-%s%s.%s", field_text_or(run, "id", ""),
                                       cut ? "-truncated" : "", extension);
    name_download(outgoing, "attachment", name);
    response_set_header(outgoing, "X-Askq-Truncated", cut ? "true" : "false");
    exchange_respond(http, outgoing);
}

static void export_answer(exchange *http, const message *reply, bool is_csv)
{
    const json_t *run = field(reply->head, "run");
    const json_t *answer = field(run, "answer");
    if (!answer || !message_part(reply, 0)) {
        refuse_other_kind(http);
        return;
    }
    body_writer writer;
    if (!row_stream_open(http, reply, is_csv ? as_csv(http) : as_json(answer),
                         exchange_argument(http), &writer))
        return;
    response outgoing =
        exchange_stream(http, is_csv ? "text/csv; charset=utf-8" : MEDIA_JSON, writer);
    send_export(http, run, outgoing, is_csv ? "csv" : "json");
}

static void send_workbook(exchange *http, const json_t *run, response file)
{
    send_export(http, run, file, "xlsx");
}

static void on_xlsx(exchange *http, const message *reply)
{
    if (field(field(reply->head, "run"), "answer") && message_part(reply, 0))
        excel_export(http, reply, send_workbook);
    else
        refuse_other_kind(http);
}

static void on_csv(exchange *http, const message *reply)
{
    export_answer(http, reply, true);
}

static void on_json(exchange *http, const message *reply)
{
    export_answer(http, reply, false);
}

static void redeem(exchange *http, reply_handler *on_redeemed)
{
    AUTO_MESSAGE message *request = message_new("redeem");
    field_set_text(request->head, "token", exchange_argument(http));
    if (!input_choose_rows(http, request))
        return;
    if (field_integer(request->head, "limit", 1) == 0)
        exchange_respond(http, response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                              "an export's limit must be above 0"));
    else
        exchange_call_as_gateway(http, &request, on_redeemed);
}

void downloads_artifact(exchange *http)
{
    redeem(http, on_artifact);
}

void downloads_csv(exchange *http)
{
    const char *mark = exchange_query(http, "spreadsheet");
    if (!mark || text_equal(mark, "point") || text_equal(mark, "comma"))
        redeem(http, on_csv);
    else
        exchange_respond(http, response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                              "spreadsheet is its decimal mark: point or comma"));
}

void downloads_json(exchange *http)
{
    redeem(http, on_json);
}

void downloads_xlsx(exchange *http)
{
    redeem(http, on_xlsx);
}
