#include "broker/store/redis/link.h"
#include "common/memory.h"
#include "common/settings.h"
#include <errno.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* More than a TLS record holds, so that nothing waits inside OpenSSL, where poll cannot see it. */
enum { READ_STEP_BYTES = 64 << 10 };
static const struct timeval CONNECT_TIMEOUT = {.tv_sec = 1};
static const struct timeval COMMAND_TIMEOUT = {.tv_sec = 3};

struct redis_link {
    redisContext *context;
    SSL *tls; /* or NULL */
    bool is_broken;
};

static const char *tls_reason(void)
{
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return reason ? reason : "it closed the connection, or does not speak TLS";
}

SSL_CTX *redis_tls_new(failure *why)
{
    SSL_CTX *self = memory_require(SSL_CTX_new(TLS_client_method()));
    SSL_CTX_set_min_proto_version(self, TLS1_2_VERSION);
    SSL_CTX_set_verify(self, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_mode(self, SSL_MODE_ENABLE_PARTIAL_WRITE);
    const char *trusted = setting_text("redis_ca");
    const char *own = setting_text("redis_certificate");
    if (!(trusted ? SSL_CTX_load_verify_file(self, trusted)
                  : SSL_CTX_set_default_verify_paths(self)))
        fail(why, KIND_INVALID_REQUEST, "cannot use ASKQ_REDIS_CA: %s", tls_reason());
    else if (own && !(SSL_CTX_use_certificate_chain_file(self, own) &&
                      SSL_CTX_use_PrivateKey_file(self, own, SSL_FILETYPE_PEM)))
        fail(why, KIND_INVALID_REQUEST,
             "ASKQ_REDIS_CERTIFICATE must be a PEM file with a certificate and its key: %s",
             tls_reason());
    else
        return self;
    SSL_CTX_free(self);
    return NULL;
}

static redis_link *link_new(redisContext *context, failure *why)
{
    if (((redisContext *)memory_require(context))->err) {
        fail(why, KIND_OVERLOADED, "%s", context->errstr);
        redisFree(context);
        return NULL;
    }
    redisSetTimeout(context, COMMAND_TIMEOUT);
    fcntl(context->fd, F_SETFD, FD_CLOEXEC);
    redis_link *self = NEW(redis_link);
    self->context = context;
    return self;
}

static bool shake_hands(redis_link *self, const char *host, SSL_CTX *terms, failure *why)
{
    self->tls = memory_require(SSL_new(terms));
    bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(self->tls), host);
    ERR_clear_error();
    if ((is_address ||
         (SSL_set1_host(self->tls, host) && SSL_set_tlsext_host_name(self->tls, host))) &&
        SSL_set_fd(self->tls, self->context->fd) && SSL_connect(self->tls) == 1)
        return true;
    long verdict = SSL_get_verify_result(self->tls);
    const char *reason = tls_reason();
    if (verdict != X509_V_OK)
        return fail(why, KIND_OVERLOADED, "its certificate is not trusted: %s (ASKQ_REDIS_CA)",
                    X509_verify_cert_error_string(verdict));
    return fail(why, KIND_OVERLOADED, "TLS failed: %s", reason);
}

redis_link *redis_link_to_host(const char *host, int port, SSL_CTX *tls, failure *why)
{
    redis_link *self = link_new(redisConnectWithTimeout(host, port, CONNECT_TIMEOUT), why);
    if (!self || !tls || shake_hands(self, host, tls, why))
        return self;
    redis_link_free(self);
    return NULL;
}

redis_link *redis_link_to_socket(const char *path, failure *why)
{
    return link_new(redisConnectUnixWithTimeout(path, CONNECT_TIMEOUT), why);
}

void redis_link_free(redis_link *self)
{
    if (!self)
        return;
    SSL_free(self->tls);
    redisFree(self->context);
    free(self);
}

int redis_link_fd(const redis_link *self)
{
    return self->context->fd;
}

bool redis_link_is_broken(const redis_link *self)
{
    return self->is_broken;
}

/* For a read or a write that moved no byte: true if it may be tried again later. */
static bool only_waits(redis_link *self, ssize_t outcome, failure *why)
{
    if (self->tls) {
        int error = SSL_get_error(self->tls, (int)outcome);
        if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE)
            return true;
        fail(why, KIND_OVERLOADED, "%s", tls_reason());
    } else if (outcome < 0 && (errno == EAGAIN || errno == EINTR)) {
        return true;
    } else {
        fail(why, KIND_OVERLOADED, "%s", outcome ? strerror(errno) : "it closed the connection");
    }
    self->is_broken = true;
    return false;
}

bool redis_link_write(redis_link *self, const char *data, size_t size, size_t *written,
                      failure *why)
{
    ssize_t count = self->tls ? SSL_write(self->tls, data, size < INT_MAX ? (int)size : INT_MAX)
                              : write(self->context->fd, data, size);
    if (count <= 0)
        return only_waits(self, count, why);
    *written += (size_t)count;
    return true;
}

bool redis_link_read(redis_link *self, bool *heard, failure *why)
{
    static char received[READ_STEP_BYTES];
    ssize_t count = self->tls ? SSL_read(self->tls, received, sizeof received)
                              : read(self->context->fd, received, sizeof received);
    *heard = count > 0;
    if (!*heard)
        return only_waits(self, count, why);
    redisReaderFeed(self->context->reader, received, (size_t)count);
    return true;
}

bool redis_link_next_reply(redis_link *self, redisReply **reply, failure *why)
{
    if (redisReaderGetReply(self->context->reader, (void **)reply) == REDIS_OK)
        return true;
    self->is_broken = true;
    return fail(why, KIND_OVERLOADED, "%s", self->context->reader->errstr);
}

void redis_release_reply(redisReply **reply)
{
    if (*reply)
        freeReplyObject(*reply);
    *reply = NULL;
}

static bool time_out(redis_link *self, failure *why)
{
    self->is_broken = true;
    return fail(why, KIND_OVERLOADED, "it gave no answer in %d s", (int)COMMAND_TIMEOUT.tv_sec);
}

static bool write_all(redis_link *self, const char *data, size_t size, failure *why)
{
    for (size_t written = 0, before = 0; written < size; before = written) {
        if (!redis_link_write(self, data + written, size - written, &written, why))
            return false;
        if (written == before)
            return time_out(self, why);
    }
    return true;
}

static bool await_reply(redis_link *self, redisReply **reply, failure *why)
{
    while (redis_link_next_reply(self, reply, why) && !*reply) {
        bool heard;
        if (!redis_link_read(self, &heard, why))
            return false;
        if (!heard)
            return time_out(self, why);
    }
    return *reply != NULL;
}

redisReply *redis_ask(redis_link *self, failure *why, const char *format, ...)
{
    if (self->is_broken) {
        fail(why, KIND_OVERLOADED, "it closed the connection, or stopped answering");
        return NULL;
    }
    va_list arguments;
    va_start(arguments, format);
    char *command = NULL;
    int size = redisvFormatCommand(&command, format, arguments);
    va_end(arguments);
    redisReply *reply = NULL;
    bool answered = write_all(self, memory_require(command), (size_t)size, why) &&
                    await_reply(self, &reply, why);
    redisFreeCommand(command);
    if (answered && reply->type == REDIS_REPLY_ERROR) {
        fail(why, KIND_OVERLOADED, "%s", reply->str);
        redis_release_reply(&reply);
    }
    return reply;
}
