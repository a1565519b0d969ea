/* Where Redis is, and how to open a connection to its master. */
#pragma once
#include "broker/store/redis/link.h"

typedef struct redis_address redis_address;

/* Reads a redis://, rediss://, unix://, sentinel:// or sentinels:// URL. Errors never quote it,
 * since it may hold a password. */
redis_address *redis_address_parse(const char *url, failure *why);
void redis_address_destroy(redis_address **self);

/* These block, for a few seconds at most. The caller frees what they return. */

/* A connection that is signed in, has its database selected and is not known to reach a
 * replica. */
redis_link *redis_connect(redis_address *self, failure *why);
/* A connection that becomes readable when Sentinel announces a failover; NULL without Sentinel. */
redis_link *redis_watch_failover(redis_address *self);
