#include "gateway/http/fetch.h"
#include "common/memory.h"
#include "common/text.h"
#include <assert.h>
#include <curl/curl.h>
#include <stdlib.h>

enum { FETCHES_MAX = 128, BODY_MAX_BYTES = 1 << 20, PATIENCE_MS = 10000 };

struct fetcher {
    CURLM *transfers; /* NULL until the first fetch, since most gateways never make one */
    size_t count;
};

struct fetch {
    fetcher *owner;
    CURL *transfer;
    struct curl_slist *headers;
    buffer body;
    char trouble[CURL_ERROR_SIZE];
    fetch_handler *handler;
    void *context;
};

fetcher *fetcher_new(void)
{
    return NEW(fetcher);
}

void fetcher_destroy(fetcher **self)
{
    assert((*self)->count == 0);
    if ((*self)->transfers) {
        curl_multi_cleanup((*self)->transfers);
        curl_global_cleanup();
    }
    free(*self);
    *self = NULL;
}

void fetcher_wait(fetcher *self, struct pollfd *others, size_t count, int timeout_ms)
{
    if (self->count == 0) {
        poll(others, count, timeout_ms);
        return;
    }
    AUTO_FREE struct curl_waitfd *watched = memory_new(count, sizeof *watched);
    for (size_t i = 0; i < count; i++)
        watched[i] = (struct curl_waitfd){others[i].fd, CURL_WAIT_POLLIN, 0};
    curl_multi_poll(self->transfers, watched, (unsigned)count, timeout_ms, NULL);
}

static size_t receive(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    fetch *self = context;
    if (self->body.size + size > BODY_MAX_BYTES)
        return 0;
    buffer_append(&self->body, data, size);
    return size;
}

static void describe(fetch *self, const fetch_order *order)
{
    self->headers = curl_slist_append(NULL, "Accept: application/json");
    if (order->authorization) {
        AUTO_FREE char *header = text_format("Authorization: %s", order->authorization);
        self->headers = curl_slist_append(self->headers, header);
    }
    CURL *transfer = self->transfer;
    curl_easy_setopt(transfer, CURLOPT_URL, order->url);
    curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(transfer, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(transfer, CURLOPT_USERAGENT, "askq/" ASKQ_VERSION);
    curl_easy_setopt(transfer, CURLOPT_TIMEOUT_MS, (long)PATIENCE_MS);
    curl_easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, self->trouble);
    curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(transfer, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(transfer, CURLOPT_PRIVATE, self);
    if (order->form)
        curl_easy_setopt(transfer, CURLOPT_COPYPOSTFIELDS, order->form);
    if (order->authorities)
        curl_easy_setopt(transfer, CURLOPT_CAINFO, order->authorities);
}

fetch *fetch_start(fetcher *self, const fetch_order *order, fetch_handler *handler, void *context)
{
    if (self->count == FETCHES_MAX)
        return NULL;
    if (!self->transfers) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        self->transfers = memory_require(curl_multi_init());
    }
    fetch *started = NEW(fetch);
    *started = (fetch){.owner = self,
                       .transfer = memory_require(curl_easy_init()),
                       .handler = handler,
                       .context = context};
    describe(started, order);
    curl_multi_add_handle(self->transfers, started->transfer);
    self->count++;
    return started;
}

void fetch_cancel(fetch **self)
{
    fetch *ended = *self;
    if (!ended)
        return;
    curl_multi_remove_handle(ended->owner->transfers, ended->transfer);
    ended->owner->count--;
    curl_easy_cleanup(ended->transfer);
    curl_slist_free_all(ended->headers);
    buffer_release(&ended->body);
    free(ended);
    *self = NULL;
}

static void finish(fetch *ended, CURLcode result)
{
    long status = 0;
    curl_easy_getinfo(ended->transfer, CURLINFO_RESPONSE_CODE, &status);
    failure why;
    if (result == CURLE_WRITE_ERROR)
        fail(&why, KIND_PROVIDER_ERROR, "the response is over %d KiB", BODY_MAX_BYTES >> 10);
    else
        fail(&why, KIND_PROVIDER_ERROR, "%s",
             *ended->trouble ? ended->trouble : curl_easy_strerror(result));
    ended->handler(ended->context, status, result == CURLE_OK ? &ended->body : NULL, &why);
    fetch_cancel(&ended);
}

void fetcher_run(fetcher *self)
{
    if (self->count == 0)
        return;
    int ignored;
    curl_multi_perform(self->transfers, &ignored);
    for (const CURLMsg *news; (news = curl_multi_info_read(self->transfers, &ignored));) {
        char *ended = NULL;
        curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &ended);
        finish((fetch *)(void *)ended, news->data.result);
    }
}
