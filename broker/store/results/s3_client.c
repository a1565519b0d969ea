#include "broker/store/results/s3_client.h"
#include "common/digest.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "proto/message.h"
#include <curl/curl.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

enum { CONNECT_PATIENCE_S = 3, SILENCE_PATIENCE_S = 10, REQUEST_PATIENCE_S = 300 };
enum { HTTP_OK = 200, HTTP_REDIRECT = 300, HTTP_TOO_MANY_REQUESTS = 429, HTTP_SERVER_ERROR = 500 };

struct s3_client {
    CURL *curl;
    char *bucket_url;
    char *signing; /* as CURLOPT_AWS_SIGV4 takes it */
    const char *access_key, *secret_key, *session_token;
    const atomic_bool *stopping;
};

/* The setting, or else the variable by which AWS's own tools know it. NULL for neither. */
static const char *configured(const char *setting_name, const char *variable)
{
    const char *value = setting_text(setting_name) ? setting_text(setting_name) : getenv(variable);
    return value && *value ? value : NULL;
}

static char *url_of_bucket(const char *bucket, const char *region)
{
    const char *endpoint = configured("s3_endpoint", "AWS_ENDPOINT_URL");
    /* A name with a dot would not match the certificate of its own host. */
    if (!endpoint && strchr(bucket, '.'))
        return text_format("https://s3.%s.amazonaws.com/%s", region, bucket);
    if (!endpoint)
        return text_format("https://%s.s3.%s.amazonaws.com", bucket, region);
    bool ends_in_slash = endpoint[strlen(endpoint) - 1] == '/';
    return text_format("%s%s%s", endpoint, ends_in_slash ? "" : "/", bucket);
}

static bool check_client(const s3_client *self, failure *why)
{
    if (!self->access_key || !self->secret_key)
        return fail(why, KIND_INVALID_REQUEST,
                    "a result store in S3 needs ASKQ_S3_ACCESS_KEY and ASKQ_S3_SECRET_KEY");
    return text_starts_with(self->bucket_url, "https://") ||
           text_starts_with(self->bucket_url, "http://") ||
           fail(why, KIND_INVALID_REQUEST, "ASKQ_S3_ENDPOINT must begin with https:// or http://");
}

s3_client *s3_client_new(const char *bucket, const atomic_bool *stopping, failure *why)
{
    const char *given_region = configured("s3_region", "AWS_REGION");
    const char *region = given_region ? given_region : "us-east-1";
    s3_client *self = NEW(s3_client);
    *self = (s3_client){.curl = memory_require(curl_easy_init()),
                        .bucket_url = url_of_bucket(bucket, region),
                        .signing = text_format("aws:amz:%s:s3", region),
                        .access_key = configured("s3_access_key", "AWS_ACCESS_KEY_ID"),
                        .secret_key = configured("s3_secret_key", "AWS_SECRET_ACCESS_KEY"),
                        .stopping = stopping};
    /* A token belongs to the keys that came with it. */
    self->session_token = setting_text("s3_access_key")
                              ? setting_text("s3_session_token")
                              : configured("s3_session_token", "AWS_SESSION_TOKEN");
    if (!check_client(self, why))
        s3_client_destroy(&self);
    return self;
}

void s3_client_destroy(s3_client **self)
{
    if (!*self)
        return;
    curl_easy_cleanup((*self)->curl);
    free((*self)->bucket_url);
    free((*self)->signing);
    free(*self);
    *self = NULL;
}

static size_t take_reply(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    buffer *reply = context;
    if (reply->size + size > WORKER_BODY_MAX_BYTES)
        return 0;
    buffer_append(reply, data, size);
    return size;
}

static int should_stop(void *context, curl_off_t to_receive, curl_off_t received,
                       curl_off_t to_send, curl_off_t sent)
{
    (void)to_receive;
    (void)received;
    (void)to_send;
    (void)sent;
    return *((const s3_client *)context)->stopping;
}

static void add_header(struct curl_slist **headers, const char *name, const char *value)
{
    AUTO_FREE char *line = text_format("%s: %s", name, value);
    *headers = memory_require(curl_slist_append(*headers, line));
}

/* S3 demands it of a deletion of many keys, and of any write to a bucket with object lock. */
static void add_md5(struct curl_slist **headers, const bytes *body)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned char encoded[2 * EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_Digest(bytes_data(body), bytes_size(body), sum, &size, EVP_md5(), NULL);
    EVP_EncodeBlock(encoded, sum, (int)size);
    add_header(headers, "Content-MD5", (const char *)encoded);
}

static struct curl_slist *headers_for(const s3_client *self, s3_request request)
{
    struct curl_slist *headers = NULL;
    add_header(&headers, "x-amz-content-sha256",
               digest_of(bytes_data(request.body), bytes_size(request.body)).hex);
    if (self->session_token)
        add_header(&headers, "x-amz-security-token", self->session_token);
    if (request.body)
        add_header(&headers, "Content-Type", "application/octet-stream");
    if (text_equal(request.method, "POST"))
        add_md5(&headers, request.body);
    return headers;
}

static void set_terms(s3_client *self)
{
    CURL *curl = self->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_PATIENCE_S);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)REQUEST_PATIENCE_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_PATIENCE_S);
    curl_easy_setopt(curl, CURLOPT_AWS_SIGV4, self->signing);
    curl_easy_setopt(curl, CURLOPT_USERNAME, self->access_key);
    curl_easy_setopt(curl, CURLOPT_PASSWORD, self->secret_key);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, should_stop);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_reply);
    if (getenv("SSL_CERT_FILE"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
}

static CURLcode perform(s3_client *self, s3_request request, buffer *reply)
{
    set_terms(self);
    AUTO_FREE char *url = text_format("%s%s", self->bucket_url, request.target);
    struct curl_slist *headers = headers_for(self, request);
    curl_easy_setopt(self->curl, CURLOPT_URL, url);
    curl_easy_setopt(self->curl, CURLOPT_CUSTOMREQUEST, request.method);
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(self->curl, CURLOPT_WRITEDATA, reply);
    if (request.body) {
        curl_easy_setopt(self->curl, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t)bytes_size(request.body));
        curl_easy_setopt(self->curl, CURLOPT_POSTFIELDS, bytes_data(request.body));
    }
    CURLcode outcome = curl_easy_perform(self->curl);
    curl_slist_free_all(headers);
    return outcome;
}

char *xml_next_text(const char **at, const char *name)
{
    AUTO_FREE char *tag = text_format("<%s>", name);
    const char *found = strstr(*at, tag);
    if (!found)
        return NULL;
    found += strlen(tag);
    *at = found + strcspn(found, "<");
    return text_copy_size(found, (size_t)(*at - found));
}

bool s3_send(s3_client *self, s3_request request, buffer *reply, bool *absent, failure *why)
{
    CURLcode outcome = perform(self, request, reply);
    if (outcome != CURLE_OK) {
        fail(why, KIND_OVERLOADED, "S3 cannot be reached: %s", curl_easy_strerror(outcome));
        why->retry_after_s = outcome != CURLE_PEER_FAILED_VERIFICATION;
        return false;
    }
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status >= HTTP_OK && status < HTTP_REDIRECT)
        return true;
    const char *text = buffer_text(reply);
    AUTO_FREE char *code = xml_next_text(&text, "Code");
    if (absent && text_equal(code, "NoSuchKey")) {
        *absent = true;
        return true;
    }
    fail(why, KIND_OVERLOADED, "S3 answered a %s with %ld %.100s", request.method, status,
         code ? code : "");
    why->retry_after_s = status >= HTTP_SERVER_ERROR || status == HTTP_TOO_MANY_REQUESTS;
    return false;
}
