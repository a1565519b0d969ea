/* Where Redis is, and how to open a connection to its master. */
#pragma once
#include "common/failure.h"
#include <hiredis/hiredis.h>

typedef struct redis_address redis_address;

/* Reads a redis://, unix:// or sentinel:// URL. Errors never quote it, since it may hold a
 * password. */
redis_address *redis_address_parse(const char *url, failure *why);
void redis_address_destroy(redis_address **self);

/* These block, for a few seconds at most. The caller frees what they return. */

/* A connection that is signed in, has its database selected and is known to reach a master. */
redisContext *redis_connect(redis_address *self, failure *why);
/* A connection that becomes readable when Sentinel announces a failover; NULL without Sentinel. */
redisContext *redis_watch_failover(redis_address *self);
/* NULL for an error reply too. */
redisReply *redis_ask(redisContext *connection, failure *why, const char *format, ...);

void redis_release_reply(redisReply **reply);
#define AUTO_REPLY __attribute__((cleanup(redis_release_reply)))
