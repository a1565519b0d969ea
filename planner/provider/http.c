#include "planner/provider/http.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/fiber.h"
#include <curl/curl.h>
#include <math.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/timerfd.h>

enum {
    CONNECT_TIMEOUT_MS = 10000,
    /* Calls that start this close together may reach the server's queue in either order. */
    QUEUE_DISORDER_MS = 2000,
    EVENTS_PER_TURN = 256,
    RETRY_AFTER_MAX_MS = 24 * 3600 * 1000,
};

typedef struct transfer {
    const char *url;
    response *response;
    int64_t started_ms;
    int64_t clock_started_ms;
    CURLcode result;
    fiber_event ended;
    LIST_ENTRY(transfer) in_flight;
} transfer;

/* libcurl's sockets and timer share one epoll descriptor, since zloop rebuilds its whole poll set
 * at every change. */
static struct {
    zloop_t *loop;
    CURLM *multi;
    zmq_pollitem_t epoll;
    int timer_fd;
    LIST_HEAD(, transfer) transfers;
} client;

void response_release(response *self)
{
    buffer_release(&self->body);
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *unused, void *unused_too)
{
    (void)easy;
    (void)unused;
    (void)unused_too;
    struct epoll_event event = {
        .events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0),
        .data.fd = fd,
    };
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(client.epoll.fd, EPOLL_CTL_DEL, fd, NULL);
    else if (epoll_ctl(client.epoll.fd, EPOLL_CTL_MOD, fd, &event) != 0)
        epoll_ctl(client.epoll.fd, EPOLL_CTL_ADD, fd, &event);
    return 0;
}

static int set_timer(CURLM *multi, long ms, void *unused)
{
    (void)multi;
    (void)unused;
    struct itimerspec when = {0};
    if (ms >= 0) /* The extra nanosecond is there because a time of zero disarms the timer. */
        when.it_value = (struct timespec){.tv_sec = ms / 1000, .tv_nsec = ms % 1000 * 1000000 + 1};
    return timerfd_settime(client.timer_fd, 0, &when, NULL);
}

static void signal_ended_transfers(void)
{
    int left = 0;
    for (const CURLMsg *news; (news = curl_multi_info_read(client.multi, &left));) {
        char *private = NULL;
        curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &private);
        transfer *ended = (transfer *)private;
        ended->result = news->data.result;
        fiber_event_signal(&ended->ended);
    }
}

static int on_activity(zloop_t *loop, zmq_pollitem_t *item, void *unused)
{
    (void)loop;
    (void)unused;
    struct epoll_event events[EVENTS_PER_TURN];
    int count = epoll_wait(item->fd, events, EVENTS_PER_TURN, 0);
    for (int i = 0; i < count; i++) {
        int fd = events[i].data.fd;
        int running = 0;
        uint64_t expiries = 0;
        if (fd != client.timer_fd)
            curl_multi_socket_action(client.multi, fd, 0, &running);
        else if (read(fd, &expiries, sizeof expiries) > 0)
            curl_multi_socket_action(client.multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
    signal_ended_transfers();
    return 0;
}

void http_start(zloop_t *loop)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    client.loop = loop;
    client.multi = curl_multi_init();
    client.epoll = (zmq_pollitem_t){.fd = epoll_create1(EPOLL_CLOEXEC), .events = ZMQ_POLLIN};
    client.timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    assert(client.multi && client.epoll.fd >= 0 && client.timer_fd >= 0);
    watch_socket(NULL, client.timer_fd, CURL_POLL_IN, NULL, NULL);
    curl_multi_setopt(client.multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client.multi, CURLMOPT_TIMERFUNCTION, set_timer);
    zloop_poller(loop, &client.epoll, on_activity, NULL);
}

void http_stop(void)
{
    zloop_poller_end(client.loop, &client.epoll);
    curl_multi_cleanup(client.multi);
    close(client.timer_fd);
    close(client.epoll.fd);
    curl_global_cleanup();
}

static size_t keep_body(const char *data, size_t size, size_t count, void *argument)
{
    buffer *body = argument;
    if (body->size + size * count > RESPONSE_MAX_BYTES)
        return 0;
    buffer_append(body, data, size * count);
    return size * count;
}

static bool is_loopback(const char *url)
{
    CURLU *parts = curl_url();
    char *host = NULL;
    curl_url_set(parts, CURLUPART_URL, url, 0);
    curl_url_get(parts, CURLUPART_HOST, &host, 0);
    bool loopback = text_in(host, (const char *const[]){"localhost", "127.0.0.1", "[::1]", NULL});
    curl_free(host);
    curl_url_cleanup(parts);
    return loopback;
}

static struct curl_slist *list_headers(const json_t *headers)
{
    struct curl_slist *list = curl_slist_append(NULL, "Content-Type: application/json");
    list = curl_slist_append(list, "Expect:");
    for (size_t i = 0; i < json_array_size(headers); i++)
        list = curl_slist_append(list, json_string_value(json_array_get(headers, i)));
    return list;
}

static CURL *new_handle(transfer *self, struct curl_slist *headers, const buffer *body)
{
    CURL *easy = curl_easy_init();
    assert(easy);
    curl_easy_setopt(easy, CURLOPT_URL, self->url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "askq/" ASKQ_VERSION);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    if (body) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, buffer_text(body));
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->size);
    }
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &self->response->body);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->response->problem);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, self);
    /* What is meant for a local model must not pass through a proxy. */
    if (is_loopback(self->url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    return easy;
}

/* 0 unless the header is a positive number. */
static double header_number(CURL *easy, const char *name)
{
    struct curl_header *header = NULL;
    if (curl_easy_header(easy, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return 0;
    double number = strtod(header->value, NULL);
    return number > 0 ? number : 0;
}

static int64_t read_retry_after_ms(CURL *easy)
{
    curl_off_t until_date_s = 0;
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &until_date_s);
    double ms = header_number(easy, "retry-after-ms");
    if (ms == 0)
        ms = 1000 * fmax(header_number(easy, "retry-after"), (double)until_date_s);
    return (int64_t)fmin(ceil(ms), RETRY_AFTER_MAX_MS);
}

static delivery delivery_of(CURLcode result)
{
    switch (result) {
    case CURLE_OK:
        return DELIVERY_ANSWERED;
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
        return DELIVERY_UNREACHABLE;
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return DELIVERY_BROKEN;
    default:
        return DELIVERY_FAILED;
    }
}

static void restart_clocks_behind(const transfer *answered)
{
    int64_t now_ms = clock_monotonic_ms();
    for (transfer *each = LIST_FIRST(&client.transfers); each; each = LIST_NEXT(each, in_flight))
        if (answered->started_ms <= each->started_ms + QUEUE_DISORDER_MS &&
            text_equal(each->url, answered->url))
            each->clock_started_ms = now_ms;
}

static void read_outcome(CURL *easy, const transfer *self)
{
    response *out = self->response;
    out->delivery = delivery_of(self->result);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &out->status);
    out->retry_after_ms = read_retry_after_ms(easy);
    if (self->result == CURLE_WRITE_ERROR)
        snprintf(out->problem, sizeof out->problem, "its reply is larger than %d MiB",
                 RESPONSE_MAX_BYTES >> 20);
    else if (!out->problem[0])
        snprintf(out->problem, sizeof out->problem, "%s", curl_easy_strerror(self->result));
    if (out->status == 200)
        restart_clocks_behind(self);
}

/* Running out of time before the request has left says nothing about the model's speed. */
static void check_for_connection(CURL *easy, const transfer *self)
{
    response *out = self->response;
    long sent = 0;
    curl_easy_getinfo(easy, CURLINFO_REQUEST_SIZE, &sent);
    bool timed_out =
        out->delivery == DELIVERY_TIMED_OUT || self->result == CURLE_OPERATION_TIMEDOUT;
    if (!timed_out || sent > 0)
        return;
    out->delivery = DELIVERY_UNREACHABLE;
    snprintf(out->problem, sizeof out->problem, "no connection was made in time");
}

static bool wait_for_end(transfer *self, int64_t timeout_ms)
{
    for (;;) {
        int64_t left_ms = self->clock_started_ms + timeout_ms - clock_monotonic_ms();
        if (left_ms <= 0 || fiber_is_cancelled())
            return false;
        if (fiber_wait(&self->ended, left_ms))
            return true;
    }
}

void http_send(const char *url, const json_t *headers, const buffer *body, int64_t timeout_ms,
               response *out)
{
    int64_t now_ms = clock_monotonic_ms();
    transfer self = {.url = url, .response = out, .started_ms = now_ms, .clock_started_ms = now_ms};
    struct curl_slist *header_list = list_headers(headers);
    CURL *easy = new_handle(&self, header_list, body);
    LIST_INSERT_HEAD(&client.transfers, &self, in_flight);
    curl_multi_add_handle(client.multi, easy);

    if (wait_for_end(&self, timeout_ms))
        read_outcome(easy, &self);
    else
        out->delivery = fiber_is_cancelled() ? DELIVERY_CANCELLED : DELIVERY_TIMED_OUT;
    check_for_connection(easy, &self);

    LIST_REMOVE(&self, in_flight);
    curl_multi_remove_handle(client.multi, easy);
    curl_easy_cleanup(easy);
    curl_slist_free_all(header_list);
}

char *http_public_url(const char *url)
{
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
        return NULL;
    CURLU *parts = curl_url();
    char *shown = NULL;
    if (curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK) {
        curl_url_set(parts, CURLUPART_USER, NULL, 0);
        curl_url_set(parts, CURLUPART_PASSWORD, NULL, 0);
        curl_url_set(parts, CURLUPART_QUERY, NULL, 0);
        curl_url_get(parts, CURLUPART_URL, &shown, 0);
    }
    char *copy = text_copy(shown);
    curl_free(shown);
    curl_url_cleanup(parts);
    return copy;
}
