#include "broker/store/redis/address.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { REDIS_PORT = 6379, SENTINEL_PORT = 26379 };
static const struct timeval CONNECT_TIMEOUT = {.tv_sec = 1};
static const struct timeval COMMAND_TIMEOUT = {.tv_sec = 3};

struct redis_address {
    char *text; /* the fields below point into it */
    const char *socket_path;
    const char *user;
    const char *password;
    const char *master; /* its name, when the hosts are Sentinels */
    const char *database;
    json_t *hosts;
    size_t current_host;
};

static char *percent_decode(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
            isxdigit((unsigned char)from[2])) {
            *to = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return text;
}

/* Ends `text` at the separator and gives what follows, or NULL if there is none. */
static char *split_at(char *text, char separator)
{
    char *found = strchr(text, separator);
    if (found)
        *found++ = '\0';
    return found;
}

/* Gives what follows "user:password@". */
static char *read_sign_in(redis_address *self, char *rest)
{
    char *at = strrchr(rest, '@');
    if (!at)
        return rest;
    *at = '\0';
    char *first = rest;
    rest = split_at(first, ':');
    self->user = rest && *first ? percent_decode(first) : NULL;
    self->password = percent_decode(rest ? rest : first);
    return at + 1;
}

static bool read_host(redis_address *self, char *host, int usual_port)
{
    char *colon = strrchr(host, ':');
    long port = usual_port;
    if (colon && !strchr(colon, ']')) {
        *colon = '\0';
        port = strtol(colon + 1, NULL, 10);
    }
    host += *host == '[';
    host[strcspn(host, "]")] = '\0';
    return *host && port > 0 && port <= UINT16_MAX &&
           json_array_append_new(self->hosts,
                                 json_pack("{sssi}", "host", host, "port", (int)port)) == 0;
}

static bool read_network_url(redis_address *self, char *rest, bool sentinel)
{
    rest = read_sign_in(self, rest);
    char *hosts = rest;
    rest = split_at(hosts, '/');
    while (hosts) {
        char *host = hosts;
        hosts = split_at(host, ',');
        if (!read_host(self, host, sentinel ? SENTINEL_PORT : REDIS_PORT))
            return false;
    }
    if (sentinel && rest) {
        self->master = rest;
        rest = split_at(rest, '/');
    }
    self->database = rest && *rest ? rest : NULL;
    if (self->database && self->database[strspn(self->database, "0123456789")])
        return false;
    return sentinel ? self->master && *self->master : json_array_size(self->hosts) == 1;
}

redis_address *redis_address_parse(const char *url, failure *why)
{
    redis_address *self = NEW(redis_address);
    self->text = text_copy(url);
    self->hosts = json_array();
    char *separator = strstr(self->text, "://");
    char *rest = separator ? separator + strlen("://") : NULL;
    bool sentinel = text_starts_with(url, "sentinel://");
    if (rest && text_starts_with(url, "unix://"))
        self->socket_path = rest;
    else if (!rest || !(sentinel || text_starts_with(url, "redis://")) ||
             !read_network_url(self, rest, sentinel))
        redis_address_destroy(&self);
    if (!self)
        fail(why, KIND_INVALID_REQUEST,
             "ASKQ_REDIS_URL must be redis://[user:password@]host:port/db, unix://PATH or "
             "sentinel://[user:password@]host:port,host:port/master/db; for TLS, use a tunnel");
    return self;
}

void redis_address_destroy(redis_address **self)
{
    if (!*self)
        return;
    json_decref((*self)->hosts);
    free((*self)->text);
    free(*self);
    *self = NULL;
}

void redis_release_reply(redisReply **reply)
{
    if (*reply)
        freeReplyObject(*reply);
    *reply = NULL;
}

redisReply *redis_ask(redisContext *connection, failure *why, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    redisReply *reply = redisvCommand(connection, format, arguments);
    va_end(arguments);
    if (reply && reply->type != REDIS_REPLY_ERROR)
        return reply;
    fail(why, KIND_OVERLOADED, "%s", reply ? reply->str : connection->errstr);
    redis_release_reply(&reply);
    return NULL;
}

static redisContext *checked(redisContext *connection, failure *why)
{
    if (connection->err) {
        fail(why, KIND_OVERLOADED, "%s", connection->errstr);
        redisFree(connection);
        return NULL;
    }
    redisSetTimeout(connection, COMMAND_TIMEOUT);
    fcntl(connection->fd, F_SETFD, FD_CLOEXEC);
    return connection;
}

static bool sign_in(const redis_address *self, redisContext *connection, failure *why)
{
    if (!self->password)
        return true;
    AUTO_REPLY redisReply *reply = redis_ask(connection, why, "AUTH %s %s",
                                             self->user ? self->user : "default", self->password);
    return reply != NULL;
}

static redisContext *open_current_host(const redis_address *self, failure *why)
{
    const json_t *host = json_array_get(self->hosts, self->current_host);
    return checked(redisConnectWithTimeout(field_text(host, "host"),
                                           (int)field_integer(host, "port", 0), CONNECT_TIMEOUT),
                   why);
}

static redisContext *open_sentinel(const redis_address *self, failure *why)
{
    redisContext *sentinel = open_current_host(self, why);
    /* A Sentinel may share the master's password or have none; the next command tells. */
    if (sentinel)
        sign_in(self, sentinel, why);
    return sentinel;
}

static redisContext *open_through_sentinel(const redis_address *self, failure *why)
{
    redisContext *sentinel = open_sentinel(self, why);
    if (!sentinel)
        return NULL;
    AUTO_REPLY redisReply *named =
        redis_ask(sentinel, why, "SENTINEL get-master-addr-by-name %s", self->master);
    redisFree(sentinel);
    if (!named)
        return NULL;
    if (named->type != REDIS_REPLY_ARRAY || named->elements != 2) {
        fail(why, KIND_OVERLOADED, "Sentinel knows no master named %s", self->master);
        return NULL;
    }
    int port = (int)strtol(named->element[1]->str, NULL, 10);
    return checked(redisConnectWithTimeout(named->element[0]->str, port, CONNECT_TIMEOUT), why);
}

static bool prepare(const redis_address *self, redisContext *connection, failure *why)
{
    if (!sign_in(self, connection, why))
        return false;
    AUTO_REPLY redisReply *selected =
        redis_ask(connection, why, "SELECT %s", self->database ? self->database : "0");
    AUTO_REPLY redisReply *role = selected ? redis_ask(connection, why, "ROLE") : NULL;
    if (!role)
        return false;
    if (role->elements == 0 || !text_equal(role->element[0]->str, "master"))
        return fail(why, KIND_OVERLOADED, "the server is not a master");
    return true;
}

redisContext *redis_connect(redis_address *self, failure *why)
{
    redisContext *connection;
    if (self->socket_path)
        connection = checked(redisConnectUnixWithTimeout(self->socket_path, CONNECT_TIMEOUT), why);
    else
        connection = self->master ? open_through_sentinel(self, why) : open_current_host(self, why);
    if (connection && prepare(self, connection, why))
        return connection;
    redisFree(connection);
    if (self->master)
        self->current_host = (self->current_host + 1) % json_array_size(self->hosts);
    return NULL;
}

redisContext *redis_watch_failover(redis_address *self)
{
    failure why;
    redisContext *sentinel = self->master ? open_sentinel(self, &why) : NULL;
    if (!sentinel)
        return NULL;
    AUTO_REPLY redisReply *subscribed = redis_ask(sentinel, &why, "SUBSCRIBE +switch-master");
    if (subscribed)
        return sentinel;
    redisFree(sentinel);
    return NULL;
}
