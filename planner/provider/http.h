/* HTTP requests through one libcurl multi handle on the worker's loop. */
#pragma once
#include "common/buffer.h"
#include <czmq.h>
#include <jansson.h>

enum { RESPONSE_MAX_BYTES = 32 << 20 };

typedef enum {
    DELIVERY_ANSWERED,
    DELIVERY_UNREACHABLE, /* nothing was sent */
    DELIVERY_BROKEN,      /* the connection ended early */
    DELIVERY_FAILED,      /* for a reason that will not pass */
    DELIVERY_TIMED_OUT,
    DELIVERY_CANCELLED,
} delivery;

/* Start from {0}. */
typedef struct {
    delivery delivery;
    long status;
    buffer body;
    int64_t retry_after_ms;
    char problem[512]; /* unless answered */
} response;

void response_release(response *self);
#define AUTO_RESPONSE __attribute__((cleanup(response_release)))

void http_start(zloop_t *loop);
void http_stop(void);

/* Posts JSON, or gets the URL if `body` is NULL, and waits in the calling fiber. `headers` is a
 * list of "Name: value".
 *
 * A small server works through its calls one by one, so the timeout starts again whenever the
 * same URL answers a call that may have been ahead of this one. */
void http_send(const char *url, const json_t *headers, const buffer *body, int64_t timeout_ms,
               response *out);

/* The URL without its user, password or query, fit for a message; NULL unless it is an http or
 * https URL. The caller frees it. */
char *http_public_url(const char *url);
