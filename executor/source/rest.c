#include "executor/source/rest.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/source/json_rows.h"
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

enum { CONNECT_TIMEOUT_MS = 10000, REPLY_MIN_CAP_BYTES = 64 << 20, WARNINGS_MAX = 20 };

struct rest_client {
    CURLM *multi;
    CURL *easy;
    const char *password;
    char *ca_file;
};

typedef struct {
    buffer text;
    size_t max_bytes;
} download;

rest_client *rest_client_new(const source_config *config, const rest_target *target, failure *why)
{
    if (config->options->timezone && !text_equal(config->options->timezone, "UTC")) {
        fail(why, KIND_INVALID_REQUEST,
             "this kind of source works in UTC and has no session time zone; leave out --timezone");
        return NULL;
    }
    if (config->password && strpbrk(config->password, "\r\n")) {
        fail(why, KIND_INVALID_REQUEST, "the secret has a line break in it");
        return NULL;
    }
    rest_client *self = NEW(rest_client);
    self->easy = curl_easy_init();
    self->multi = curl_multi_init();
    self->password = config->password;
    self->ca_file = text_copy(field_text(target->parameters, "ca"));
    return self;
}

void rest_client_destroy(rest_client **self)
{
    if (!*self)
        return;
    curl_easy_cleanup((*self)->easy);
    curl_multi_cleanup((*self)->multi);
    free((*self)->ca_file);
    free(*self);
    *self = NULL;
}

static size_t receive(const char *data, size_t size, size_t count, void *argument)
{
    download *body = argument;
    if (body->text.size + size * count > body->max_bytes)
        return 0;
    buffer_append(&body->text, data, size * count);
    return size * count;
}

static struct curl_slist *list_headers(const rest_request *request)
{
    struct curl_slist *list = curl_slist_append(NULL, "Accept: application/json");
    list = curl_slist_append(list, "Expect:");
    if (request->body && !request->is_form)
        list = curl_slist_append(list, "Content-Type: application/json; charset=utf-8");
    for (size_t i = 0; i < COUNT_OF(request->headers) && request->headers[i]; i++)
        list = curl_slist_append(list, request->headers[i]);
    return list;
}

static void prepare(rest_client *self, const rest_request *request, download *body)
{
    CURL *easy = self->easy;
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    /* Only closing a whole connection tells every server and proxy to stop a query. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "askq/" ASKQ_VERSION);
    curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, body);
    if (self->ca_file)
        curl_easy_setopt(easy, CURLOPT_CAINFO, self->ca_file);
    if (request->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
    if (request->basic_user) {
        curl_easy_setopt(easy, CURLOPT_USERNAME, request->basic_user);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, self->password);
    }
}

static bool transfer(rest_client *self, source_call *call, CURLcode *result, failure *why)
{
    struct curl_waitfd cancel = {.fd = call->cancel_fd, .events = CURL_WAIT_POLLIN};
    while (call_may_continue(call, why)) {
        int count = 0;
        curl_multi_perform(self->multi, &count);
        const CURLMsg *done = curl_multi_info_read(self->multi, &count);
        if (done) {
            *result = done->data.result;
            return true;
        }
        curl_multi_poll(self->multi, &cancel, 1, call_remaining_ms(call), NULL);
    }
    return false;
}

/* A header reads: 299 AGENT "TEXT". */
static void read_warnings(CURL *easy, json_t *warnings)
{
    struct curl_header *header = NULL;
    for (size_t i = 0; i < WARNINGS_MAX; i++) {
        if (curl_easy_header(easy, "Warning", i, CURLH_HEADER, -1, &header) != CURLHE_OK)
            return;
        const char *quoted = strchr(header->value, '"');
        json_t *text =
            quoted ? json_loads(quoted, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL) : NULL;
        json_array_append_new(warnings,
                              text ? text : json_text(header->value, strlen(header->value)));
    }
}

static bool fail_transfer(rest_client *self, CURLcode result, failure *why)
{
    long sent = 0;
    curl_easy_getinfo(self->easy, CURLINFO_REQUEST_SIZE, &sent);
    /* Bytes may have gone to a kept connection that was dead already. */
    bool unreachable = sent == 0 || result == CURLE_COULDNT_CONNECT;
    char *url = NULL;
    curl_easy_getinfo(self->easy, CURLINFO_EFFECTIVE_URL, &url);
    const char *host =
        url && strstr(url, "://") ? strstr(url, "://") + strlen("://") : "the server";
    fail(why, KIND_EXECUTION_FAILED, "%s %.*s: %s%s",
         unreachable ? "cannot reach" : "lost the connection to", (int)strcspn(host, "/"), host,
         curl_easy_strerror(result),
         result == CURLE_SSL_CONNECT_ERROR ? " (for plain HTTP, add ?tls=off)" : "");
    return failure_explain(why, unreachable ? CAUSE_UNREACHABLE : CAUSE_NONE, NULL);
}

static bool read_reply(rest_client *self, CURLcode result, const download *body, rest_reply *reply,
                       failure *why)
{
    if (result == CURLE_WRITE_ERROR) {
        fail(why, KIND_EXECUTION_FAILED,
             "the reply is larger than %zu MiB; ask for fewer rows or columns",
             body->max_bytes >> 20);
        return failure_explain(why, CAUSE_TOO_LARGE, NULL);
    }
    if (result != CURLE_OK)
        return fail_transfer(self, result, why);
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &reply->status);
    curl_easy_getinfo(self->easy, CURLINFO_RETRY_AFTER, &retry_after_s);
    reply->retry_after_s = (double)retry_after_s;
    reply->body = json_rows_parse(buffer_text(&body->text), body->text.size);
    read_warnings(self->easy, reply->warnings);
    return true;
}

bool rest_exchange(rest_client *self, source_call *call, const rest_request *request,
                   rest_reply *reply, failure *why)
{
    *reply = (rest_reply){.warnings = json_array()};
    /* JSON is wider than a table, and a result just past the byte cap must still arrive. */
    download body = {.max_bytes = 2 * call->byte_cap + REPLY_MIN_CAP_BYTES};
    struct curl_slist *headers = list_headers(request);
    prepare(self, request, &body);
    curl_easy_setopt(self->easy, CURLOPT_HTTPHEADER, headers);

    CURLcode result = CURLE_OK;
    curl_multi_add_handle(self->multi, self->easy);
    bool ended = transfer(self, call, &result, why);
    curl_multi_remove_handle(self->multi, self->easy);
    bool replied = ended && read_reply(self, result, &body, reply, why);

    curl_easy_reset(self->easy);
    curl_slist_free_all(headers);
    buffer_release(&body.text);
    return replied;
}

void rest_reply_release(rest_reply *self)
{
    json_decref(self->body);
    json_decref(self->warnings);
    *self = (rest_reply){0};
}

bool rest_fail(const rest_client *self, const rest_reply *reply, const char *service,
               const char *detail, failure *why)
{
    AUTO_FREE char *text = text_copy(detail ? detail : "it gave no reason");
    size_t secret_size = self->password ? strlen(self->password) : 0;
    for (char *at = text; secret_size > 0 && (at = strstr(at, self->password)); at += secret_size)
        memset(at, '*', secret_size);

    if (reply->status == 200)
        return fail(why, KIND_EXECUTION_FAILED, "%s: %s", service, text);
    const char *kind = KIND_EXECUTION_FAILED;
    failure_cause cause = CAUSE_NONE;
    const char *outcome = "answered with an error";
    if (reply->status == 401 || reply->status == 403) {
        cause = reply->status == 401 ? CAUSE_AUTHENTICATION : CAUSE_PERMISSION;
        outcome = "refused the source's credentials or their permissions";
    } else if (reply->status == 429 || reply->status == 503) {
        kind = KIND_OVERLOADED;
        cause = reply->status == 429 ? CAUSE_BUSY : CAUSE_UNREACHABLE;
        outcome = "is too busy";
    } else if (reply->status == 408 || reply->status == 504) {
        kind = KIND_EXECUTION_TIMEOUT;
        outcome = "stopped the query at a time limit";
    }
    fail(why, kind, "%s %s (HTTP %ld): %s", service, outcome, reply->status, text);
    if (failure_is(why, KIND_OVERLOADED))
        why->retry_after_s = reply->retry_after_s > 0 ? reply->retry_after_s : 1;
    return failure_explain(why, cause, NULL);
}
