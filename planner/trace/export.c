#include "planner/trace/export.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include "planner/fiber.h"
#include "planner/provider/http.h"
#include "planner/trace/spans.h"
#include <curl/curl.h>

enum {
    BACKLOG_MAX_BYTES = 2 << 20,
    TIMEOUT_MS = 10000,
    FIRST_RETRY_MS = 500,
    ATTEMPTS_MAX = 4,
};

static struct {
    char *url; /* NULL without a collector */
    json_t *headers;
    buffer backlog; /* spans as JSON, with commas between */
    size_t dropped_runs;
    bool is_sending;
} exporter;

/* The form of OTEL_EXPORTER_OTLP_HEADERS, whose values may be percent-encoded. */
static void read_headers(const char *setting_value)
{
    AUTO_FREE char *copy = text_copy(setting_value);
    char *rest = copy;
    for (char *value; (value = strsep(&rest, ","));) {
        const char *name = skip_space(strsep(&value, "="));
        char *decoded = value ? curl_easy_unescape(NULL, value, 0, NULL) : NULL;
        if (decoded)
            json_array_append_new(
                exporter.headers,
                json_sprintf("%s: %.*s", name, (int)strcspn(decoded, "\r\n"), decoded));
        curl_free(decoded);
    }
}

bool trace_export_start(void)
{
    const char *url = setting_text("otlp_url");
    AUTO_FREE char *checked = url ? http_public_url(url) : NULL;
    if (url && !checked)
        log_write(LEVEL_WARNING, NULL,
                  "No traces are sent: ASKQ_OTLP_URL is no http or https URL.");
    if (!checked)
        return false;
    static const char path[] = "/v1/traces";
    int size = (int)strlen(url) - (url[strlen(url) - 1] == '/');
    exporter.url = text_format("%.*s%s", size, url, strstr(url, path) ? "" : path);
    /* Without this header, Langfuse shows spans minutes late. Other collectors ignore it. */
    exporter.headers = json_pack("[s]", "x-langfuse-ingestion-version: 4");
    read_headers(setting_text("otlp_headers"));
    return true;
}

void trace_export_stop(void)
{
    free(exporter.url);
    json_decref(exporter.headers);
    buffer_release(&exporter.backlog);
    memset(&exporter, 0, sizeof exporter);
}

static void take_backlog(buffer *body)
{
    json_auto_t *service = text_attribute_new("service.name", "askq");
    buffer_append_text(body, "{\"resourceSpans\":[{\"resource\":{\"attributes\":[");
    json_append(body, service);
    buffer_printf(body,
                  "]},\"scopeSpans\":[{\"scope\":{\"name\":\"askq\",\"version\":\"%s\"},"
                  "\"spans\":[%s]}]}]}",
                  ASKQ_VERSION, buffer_text(&exporter.backlog));
    buffer_release(&exporter.backlog);
    if (exporter.dropped_runs > 0)
        log_write(LEVEL_WARNING, NULL, "The trace collector fell behind: %zu runs were dropped.",
                  exporter.dropped_runs);
    exporter.dropped_runs = 0;
}

static void send_batch(const buffer *body)
{
    for (int attempt = 1;; attempt++) {
        AUTO_RESPONSE response answer = {0};
        http_send(exporter.url, exporter.headers, body, TIMEOUT_MS, &answer);
        bool answered = answer.delivery == DELIVERY_ANSWERED;
        if (answered && answer.status / 100 == 2)
            return;
        bool may_pass = !answered || answer.status == 429 || answer.status >= 500;
        if (may_pass && attempt < ATTEMPTS_MAX && fiber_sleep((int64_t)FIRST_RETRY_MS << attempt))
            continue;
        log_write(LEVEL_WARNING, NULL, "Traces were lost: the collector's HTTP status was %ld. %s",
                  answer.status, answered ? "" : answer.problem);
        return;
    }
}

static void send_backlog(void *unused)
{
    (void)unused;
    while (exporter.backlog.size > 0 && !fiber_is_cancelled()) {
        AUTO_BUFFER buffer body = {0};
        take_backlog(&body);
        send_batch(&body);
    }
    exporter.is_sending = false;
}

void trace_export_add(const json_t *spans)
{
    if (!exporter.url)
        return;
    if (exporter.backlog.size >= BACKLOG_MAX_BYTES) {
        exporter.dropped_runs++;
        return;
    }
    for (size_t i = 0; i < json_array_size(spans); i++) {
        buffer_append_text(&exporter.backlog, exporter.backlog.size > 0 ? "," : "");
        json_append(&exporter.backlog, json_array_get(spans, i));
    }
    if (!exporter.is_sending)
        fiber_spawn(send_backlog, NULL);
    exporter.is_sending = true;
}
