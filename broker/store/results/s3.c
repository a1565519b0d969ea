/* A result store in S3, where a folder is the common start of its files' keys. */
#include "broker/store/results/backend.h"
#include "broker/store/results/s3_client.h"
#include "common/text.h"
#include <stdlib.h>
#include <string.h>

/* What S3 lists, and deletes, in one request. */
enum { PAGE_KEYS = 1000 };

/* These need no escaping in a URL or in XML. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-/"

typedef struct {
    backend base;
    s3_client *client;
    char *prefix; /* "" or with a final slash */
} s3;

static bool put_file(backend *base, const char *folder, const char *name, const bytes *content,
                     failure *why)
{
    s3 *self = (s3 *)base;
    AUTO_FREE char *target = text_format("/%s%s/%s", self->prefix, folder, name);
    AUTO_BUFFER buffer reply = {0};
    return s3_send(self->client, (s3_request){"PUT", target, content}, &reply, NULL, why);
}

static bool get_file(backend *base, const char *folder, const char *name, bytes **content,
                     failure *why)
{
    s3 *self = (s3 *)base;
    AUTO_FREE char *target = text_format("/%s%s/%s", self->prefix, folder, name);
    AUTO_BUFFER buffer reply = {0};
    bool absent = false;
    if (!s3_send(self->client, (s3_request){"GET", target, NULL}, &reply, &absent, why))
        return false;
    *content = absent ? NULL : bytes_from_buffer(&reply);
    return true;
}

static void append_encoded(buffer *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buffer_printf(out, *at != '/' && strchr(PLAIN, *at) ? "%c" : "%%%02X", *at);
}

/* One name to look for in a bucket. */
typedef struct {
    char *start; /* of every key that it concerns */
    bool of_folders;
    const char *after;
    char *token; /* at which the next page begins, or NULL */
} search;

static bool fetch_page(s3 *self, const search *wanted, buffer *page, failure *why)
{
    AUTO_BUFFER buffer target = {0};
    buffer_append_text(&target, "/?");
    if (wanted->token) {
        buffer_append_text(&target, "continuation-token=");
        append_encoded(&target, wanted->token);
        buffer_append_char(&target, '&');
    }
    buffer_append_text(&target, "delimiter=%2F&list-type=2&prefix=");
    append_encoded(&target, wanted->start);
    if (*wanted->after && !wanted->token) {
        buffer_append_text(&target, "&start-after=");
        append_encoded(&target, wanted->start);
        append_encoded(&target, wanted->after);
    }
    return s3_send(self->client, (s3_request){"GET", target.data, NULL}, page, NULL, why);
}

static void take_names(const search *wanted, const char *page, size_t most, text_list *names)
{
    for (char *key; (key = xml_next_text(&page, wanted->of_folders ? "Prefix" : "Key"));
         free(key)) {
        if (!text_starts_with(key, wanted->start))
            continue;
        char *name = key + strlen(wanted->start);
        name[strcspn(name, "/")] = '\0';
        if (strcmp(name, wanted->after) > 0 && names->count < most)
            text_list_add(names, name);
    }
}

static bool list_names(backend *base, const char *folder, const char *after, int limit,
                       text_list *names, failure *why)
{
    s3 *self = (s3 *)base;
    AUTO_FREE char *start =
        folder ? text_format("%s%s/", self->prefix, folder) : text_copy(self->prefix);
    search wanted = {.start = start, .of_folders = !folder, .after = after};
    size_t most = names->count + (size_t)limit;
    bool listed;
    do {
        AUTO_BUFFER buffer page = {0};
        listed = fetch_page(self, &wanted, &page, why);
        const char *text = listed ? buffer_text(&page) : "";
        take_names(&wanted, text, most, names);
        free(wanted.token);
        wanted.token = xml_next_text(&text, "NextContinuationToken");
    } while (wanted.token && *wanted.token && names->count < most);
    free(wanted.token);
    return listed;
}

static bool delete_files(s3 *self, const char *folder, const text_list *names, failure *why)
{
    buffer order = {0};
    buffer_append_text(&order, "<Delete><Quiet>true</Quiet>");
    for (size_t i = 0; i < names->count; i++)
        buffer_printf(&order, "<Object><Key>%s%s/%s</Key></Object>", self->prefix, folder,
                      names->items[i]);
    buffer_append_text(&order, "</Delete>");
    AUTO_BYTES bytes *body = bytes_from_buffer(&order);
    AUTO_BUFFER buffer reply = {0};
    if (!s3_send(self->client, (s3_request){"POST", "/?delete=", body}, &reply, NULL, why))
        return false;
    const char *text = buffer_text(&reply);
    AUTO_FREE char *refusal = xml_next_text(&text, "Code");
    return !refusal || fail(why, KIND_OVERLOADED, "S3 refused a deletion with %.100s", refusal);
}

static bool remove_folder(backend *base, const char *folder, failure *why)
{
    for (;;) {
        AUTO_TEXTS text_list names = {0};
        if (!list_names(base, folder, "", PAGE_KEYS, &names, why) ||
            (names.count > 0 && !delete_files((s3 *)base, folder, &names, why)))
            return false;
        if (names.count < PAGE_KEYS)
            return true;
    }
}

static void destroy(backend *base)
{
    s3 *self = (s3 *)base;
    s3_client_destroy(&self->client);
    free(self->prefix);
    free(self);
}

backend *s3_backend_new(const char *location, const atomic_bool *stopping, failure *why)
{
    const char *rest = location + strlen("s3://");
    AUTO_FREE char *bucket = text_copy_size(rest, strcspn(rest, "/"));
    if (!*bucket || rest[strspn(rest, PLAIN)] || strstr(rest, "//") || strstr(rest, "/.")) {
        fail(why, KIND_INVALID_REQUEST,
             "ASKQ_RESULT_STORE must be s3://BUCKET/PREFIX, in letters, digits and . _ - /");
        return NULL;
    }
    s3_client *client = s3_client_new(bucket, stopping, why);
    if (!client)
        return NULL;
    const char *prefix = rest + strlen(bucket) + (rest[strlen(bucket)] == '/');
    bool lacks_slash = *prefix && prefix[strlen(prefix) - 1] != '/';
    s3 *self = NEW(s3);
    *self = (s3){{put_file, get_file, remove_folder, list_names, destroy},
                 client,
                 text_format("%s%s", prefix, lacks_slash ? "/" : "")};
    return &self->base;
}
