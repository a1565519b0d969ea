#include "courier/transfer.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/settings.h"

/* Each thread writes its transfer's address here when it ends. */
static int endings[2];
static size_t under_way;

static int on_ending(zloop_t *loop, zmq_pollitem_t *item, void *unused)
{
    (void)loop;
    (void)unused;
    void *address = NULL;
    if (read(item->fd, (void *)&address, sizeof address) != sizeof address)
        return 0;
    transfer *done = address;
    pthread_join(done->thread, NULL);
    under_way--;
    done->ended(done->context);
    return 0;
}

bool transfers_start(zloop_t *loop, failure *why)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || pipe2(endings, O_CLOEXEC) != 0)
        return fail(why, KIND_OVERLOADED, "cannot start libcurl: %s", strerror(errno));
    zloop_poller(loop, &(zmq_pollitem_t){.fd = endings[0], .events = ZMQ_POLLIN}, on_ending, NULL);
    return true;
}

bool transfers_stop(void)
{
    if (under_way == 0)
        curl_global_cleanup();
    return under_way == 0;
}

static size_t discard(const char *data, size_t size, size_t count, void *unused)
{
    (void)data;
    (void)unused;
    return size * count;
}

static int must_stop(void *self, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                     curl_off_t sent)
{
    (void)to_get;
    (void)got;
    (void)to_send;
    (void)sent;
    return atomic_load(&((transfer *)self)->is_cancelled);
}

transfer *transfer_new(const char *url, const char *protocols)
{
    transfer *self = NEW(transfer);
    CURL *curl = self->curl = memory_require(curl_easy_init());
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, protocols);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)setting_integer("delivery_timeout"));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, self->error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, must_stop);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, self);
    if (setting_text("delivery_ca"))
        curl_easy_setopt(curl, CURLOPT_CAINFO, setting_text("delivery_ca"));
    return self;
}

void transfer_destroy(transfer **self)
{
    transfer *ended = *self;
    if (!ended)
        return;
    curl_easy_cleanup(ended->curl);
    curl_mime_free(ended->mime);
    curl_slist_free_all(ended->headers);
    curl_slist_free_all(ended->recipients);
    free(*self);
    *self = NULL;
}

void transfer_add_header(transfer *self, const char *format, ...)
{
    AUTO_BUFFER buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    self->headers = memory_require(curl_slist_append(self->headers, line.data));
}

static void *perform(void *address)
{
    transfer *self = address;
    self->result = curl_easy_perform(self->curl);
    file_write_all(endings[1], (void *)&address, sizeof address);
    return NULL;
}

bool transfer_run(transfer *self, void (*ended)(void *context), void *context, failure *why)
{
    self->ended = ended;
    self->context = context;
    curl_easy_setopt(self->curl, CURLOPT_HTTPHEADER, self->headers);
    int error = pthread_create(&self->thread, NULL, perform, self);
    under_way += !error;
    return !error || fail(why, KIND_OVERLOADED, "cannot start a thread: %s", strerror(error));
}

void transfer_cancel(transfer *self)
{
    atomic_store(&self->is_cancelled, true);
}

long transfer_status(const transfer *self)
{
    long status = 0;
    curl_easy_getinfo(self->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

const char *transfer_error(const transfer *self)
{
    return self->error[0] ? self->error : curl_easy_strerror(self->result);
}
