/* One connection to Redis, plain or over TLS. hiredis connects and parses the replies; the bytes
 * pass through here, because the hiredis of Debian 12 has no TLS. */
#pragma once
#include "common/failure.h"
#include <hiredis/hiredis.h>
#include <openssl/types.h>

typedef struct redis_link redis_link;

/* What every TLS connection trusts and shows, from the settings. Free it with SSL_CTX_free. */
SSL_CTX *redis_tls_new(failure *why);

/* These block, for a few seconds at most. `tls` is NULL for a plain connection. */
redis_link *redis_link_to_host(const char *host, int port, SSL_CTX *tls, failure *why);
redis_link *redis_link_to_socket(const char *path, failure *why);
/* Accepts NULL. */
void redis_link_free(redis_link *self);

/* Blocks too. NULL for an error reply as well; the caller frees any other. */
redisReply *redis_ask(redis_link *self, failure *why, const char *format, ...);
/* Whether a read or a write has failed, as opposed to a command. */
bool redis_link_is_broken(const redis_link *self);
void redis_release_reply(redisReply **reply);
#define AUTO_REPLY __attribute__((cleanup(redis_release_reply)))

/* For a caller that makes the descriptor non-blocking. */

int redis_link_fd(const redis_link *self);
/* Adds what it could write to *written. The rest must be offered again unchanged. */
bool redis_link_write(redis_link *self, const char *data, size_t size, size_t *written,
                      failure *why);
/* Takes in some of what has arrived, and tells in *heard whether there was anything. */
bool redis_link_read(redis_link *self, bool *heard, failure *why);
/* *reply stays NULL until a whole one has been read. */
bool redis_link_next_reply(redis_link *self, redisReply **reply, failure *why);
