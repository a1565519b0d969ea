/* One exchange with a server, on a thread of its own: libcurl blocks while a mail server takes a
 * message, and the worker's heartbeats must go on. */
#pragma once
#include "common/failure.h"
#include <curl/curl.h>
#include <czmq.h>
#include <stdatomic.h>

typedef struct transfer transfer;

struct transfer {
    CURL *curl;
    struct curl_slist *headers; /* these three are freed with it */
    struct curl_slist *recipients;
    curl_mime *mime;

    CURLcode result; /* once it has ended */
    char error[CURL_ERROR_SIZE];

    pthread_t thread; /* the rest is transfer.c's */
    atomic_bool is_cancelled;
    void (*ended)(void *context);
    void *context;
};

bool transfers_start(zloop_t *loop, failure *why);
/* False while any is under way. */
bool transfers_stop(void);

/* It speaks only `protocols`, follows no redirect, and ignores what the server sends back. */
transfer *transfer_new(const char *url, const char *protocols);
void transfer_destroy(transfer **self);
__attribute__((format(printf, 2, 3))) void transfer_add_header(transfer *self, const char *format,
                                                               ...);
/* `ended` is called on the loop, also after a cancel. */
bool transfer_run(transfer *self, void (*ended)(void *context), void *context, failure *why);
void transfer_cancel(transfer *self);
/* The server's last status, or 0. */
long transfer_status(const transfer *self);
/* libcurl's words for its failure. */
const char *transfer_error(const transfer *self);
