#include "gateway/http/response.h"
#include "common/json.h"
#include "common/memory.h"
#include <stdlib.h>

static const struct {
    const char *kind;
    unsigned status;
} statuses[] = {
    {KIND_UNAUTHORIZED, MHD_HTTP_UNAUTHORIZED},
    {KIND_NOT_FOUND, MHD_HTTP_NOT_FOUND},
    {KIND_RATE_LIMITED, MHD_HTTP_TOO_MANY_REQUESTS},
    {KIND_QUOTA_EXCEEDED, MHD_HTTP_TOO_MANY_REQUESTS},
    {KIND_BUDGET_EXCEEDED, MHD_HTTP_TOO_MANY_REQUESTS},
    {KIND_OVERLOADED, MHD_HTTP_SERVICE_UNAVAILABLE},
    {KIND_NO_BROKER, MHD_HTTP_SERVICE_UNAVAILABLE},
    {KIND_SOURCE_UNAVAILABLE, MHD_HTTP_SERVICE_UNAVAILABLE},
    {KIND_WORKER_LOST, MHD_HTTP_SERVICE_UNAVAILABLE},
};

static unsigned status_of(const failure *why)
{
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (failure_is(why, statuses[i].kind))
            return statuses[i].status;
    return MHD_HTTP_BAD_REQUEST;
}

void response_set_header(response self, const char *name, const char *value)
{
    const char *old = MHD_get_response_header(self.content, name);
    if (old)
        MHD_del_response_header(self.content, name, old);
    MHD_add_response_header(self.content, name, value);
}

response response_new(unsigned status, const char *media_type, struct MHD_Response *content)
{
    if (!content)
        abort(); /* out of memory, as in common/memory.h */
    response self = {status, content};
    if (media_type)
        response_set_header(self, "Content-Type", media_type);
    /* `sandbox` gives whatever is opened, an SVG above all, no script and an origin of its own. */
    response_set_header(self, "Content-Security-Policy",
                        "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
                        "frame-ancestors 'none'");
    response_set_header(self, "X-Content-Type-Options", "nosniff");
    response_set_header(self, "Referrer-Policy", "no-referrer");
    response_set_header(self, "Cache-Control", "no-store");
    return self;
}

response response_empty(unsigned status)
{
    return response_bytes(status, NULL, NULL);
}

static void release_body(void *shared)
{
    bytes *body = shared;
    bytes_release(&body);
}

response response_bytes(unsigned status, const char *media_type, bytes *body)
{
    return response_new(
        status, media_type,
        MHD_create_response_from_buffer_with_free_callback_cls(
            bytes_size(body), (void *)bytes_data(body), release_body, bytes_retain(body)));
}

response response_buffer(unsigned status, const char *media_type, buffer *body)
{
    AUTO_BYTES bytes *shared = bytes_from_buffer(body);
    return response_bytes(status, media_type, shared);
}

response response_json(unsigned status, const json_t *body)
{
    buffer text = {0};
    json_append(&text, body);
    buffer_append_char(&text, '\n');
    return response_buffer(status, MEDIA_JSON, &text);
}

response response_failure(const failure *why)
{
    json_auto_t *body = json_pack("{so}", "error", failure_to_json(why));
    response self = response_json(status_of(why), body);
    if (self.status == MHD_HTTP_UNAUTHORIZED)
        response_set_header(self, "WWW-Authenticate", "Bearer realm=\"askq\"");
    if (why->retry_after_s > 0 || self.status == MHD_HTTP_SERVICE_UNAVAILABLE) {
        char seconds[24];
        long whole = (long)why->retry_after_s;
        bool round_up = whole == 0 || (double)whole < why->retry_after_s;
        snprintf(seconds, sizeof seconds, "%ld", whole + round_up);
        response_set_header(self, "Retry-After", seconds);
    }
    return self;
}

response response_error(unsigned status, const char *kind, const char *format, ...)
{
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    json_auto_t *body = json_pack("{so}", "error", notice_new(kind, "%s", buffer_text(&text)));
    return response_json(status, body);
}
