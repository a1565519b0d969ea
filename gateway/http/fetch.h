/* Requests that the gateway makes of another server, without blocking its loop. */
#pragma once
#include "common/buffer.h"
#include "common/failure.h"
#include <poll.h>

typedef struct fetcher fetcher;
typedef struct fetch fetch;

/* Borrowed only until fetch_start returns. */
typedef struct {
    const char *url;
    const char *form;          /* makes it a POST; or NULL */
    const char *authorization; /* the header's value, or NULL */
    const char *authorities;   /* a PEM file, or NULL for the system's */
} fetch_order;

/* `body` is NULL when no response came, and `why` then says what happened. The fetch has ended. */
typedef void fetch_handler(void *context, long status, const buffer *body, const failure *why);

fetcher *fetcher_new(void);
/* Every fetch must have ended. */
void fetcher_destroy(fetcher **self);
/* As poll, but it also wakes for the fetches, and sets no `revents`. */
void fetcher_wait(fetcher *self, struct pollfd *others, size_t count, int timeout_ms);
/* Does what can be done now, and calls the handlers of those that have ended. */
void fetcher_run(fetcher *self);

/* NULL when too many are under way. Redirects are not followed. */
fetch *fetch_start(fetcher *self, const fetch_order *order, fetch_handler *handler, void *context);
/* Its handler is not called. Accepts an empty handle. */
void fetch_cancel(fetch **self);
