#include "broker/store/redis/address.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

enum { REDIS_PORT = 6379, SENTINEL_PORT = 26379 };

struct redis_address {
    char *text; /* the fields below point into it */
    const char *socket_path;
    const char *user;
    const char *password;
    const char *master; /* its name, when the hosts are Sentinels */
    const char *database;
    json_t *hosts;
    size_t current_host;
    SSL_CTX *tls; /* or NULL */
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
    bool has_tls = text_starts_with(url, "rediss://") || text_starts_with(url, "sentinels://");
    bool sentinel = text_starts_with(url, "sentinel://") || text_starts_with(url, "sentinels://");
    if (rest && text_starts_with(url, "unix://"))
        self->socket_path = rest;
    else if (!rest || !(sentinel || has_tls || text_starts_with(url, "redis://")) ||
             !read_network_url(self, rest, sentinel))
        redis_address_destroy(&self);
    if (!self)
        fail(
            why, KIND_INVALID_REQUEST,
            "ASKQ_REDIS_URL must be redis://[user:password@]host:port/db, unix://PATH or "
            "sentinel://[user:password@]host:port,host:port/master/db; for TLS, write rediss:// or "
            "sentinels://");
    else if (has_tls && !(self->tls = redis_tls_new(why)))
        redis_address_destroy(&self);
    return self;
}

void redis_address_destroy(redis_address **self)
{
    if (!*self)
        return;
    SSL_CTX_free((*self)->tls);
    json_decref((*self)->hosts);
    free((*self)->text);
    free(*self);
    *self = NULL;
}

static bool sign_in(const redis_address *self, redis_link *connection, failure *why)
{
    if (!self->password)
        return true;
    AUTO_REPLY redisReply *reply = redis_ask(connection, why, "AUTH %s %s",
                                             self->user ? self->user : "default", self->password);
    return reply != NULL;
}

static redis_link *open_current_host(const redis_address *self, failure *why)
{
    const json_t *host = json_array_get(self->hosts, self->current_host);
    return redis_link_to_host(field_text(host, "host"), (int)field_integer(host, "port", 0),
                              self->tls, why);
}

static redis_link *open_sentinel(const redis_address *self, failure *why)
{
    redis_link *sentinel = open_current_host(self, why);
    /* A Sentinel may share the master's password or have none; the next command tells. */
    if (sentinel)
        sign_in(self, sentinel, why);
    return sentinel;
}

static redis_link *open_through_sentinel(const redis_address *self, failure *why)
{
    redis_link *sentinel = open_sentinel(self, why);
    if (!sentinel)
        return NULL;
    AUTO_REPLY redisReply *named =
        redis_ask(sentinel, why, "SENTINEL get-master-addr-by-name %s", self->master);
    redis_link_free(sentinel);
    if (!named)
        return NULL;
    if (named->type != REDIS_REPLY_ARRAY || named->elements != 2) {
        fail(why, KIND_OVERLOADED, "Sentinel knows no master named %s", self->master);
        return NULL;
    }
    int port = (int)strtol(named->element[1]->str, NULL, 10);
    return redis_link_to_host(named->element[0]->str, port, self->tls, why);
}

static bool select_database(const redis_address *self, redis_link *connection, failure *why)
{
    if (!self->database || text_equal(self->database, "0"))
        return true;
    AUTO_REPLY redisReply *selected = redis_ask(connection, why, "SELECT %s", self->database);
    return selected != NULL;
}

/* A managed Redis may lack ROLE, or forbid it. A replica then shows by refusing the first write. */
static bool check_role(redis_link *connection, failure *why)
{
    AUTO_REPLY redisReply *role = redis_ask(connection, why, "ROLE");
    if (!role)
        return !redis_link_is_broken(connection);
    return (role->elements > 0 && text_equal(role->element[0]->str, "master")) ||
           fail(why, KIND_OVERLOADED, "the server is not a master");
}

static bool prepare(const redis_address *self, redis_link *connection, failure *why)
{
    return sign_in(self, connection, why) && select_database(self, connection, why) &&
           check_role(connection, why);
}

redis_link *redis_connect(redis_address *self, failure *why)
{
    redis_link *connection;
    if (self->socket_path)
        connection = redis_link_to_socket(self->socket_path, why);
    else
        connection = self->master ? open_through_sentinel(self, why) : open_current_host(self, why);
    if (connection && prepare(self, connection, why))
        return connection;
    redis_link_free(connection);
    if (self->master)
        self->current_host = (self->current_host + 1) % json_array_size(self->hosts);
    return NULL;
}

redis_link *redis_watch_failover(redis_address *self)
{
    failure why;
    redis_link *sentinel = self->master ? open_sentinel(self, &why) : NULL;
    if (!sentinel)
        return NULL;
    AUTO_REPLY redisReply *subscribed = redis_ask(sentinel, &why, "SUBSCRIBE +switch-master");
    if (subscribed)
        return sentinel;
    redis_link_free(sentinel);
    return NULL;
}
