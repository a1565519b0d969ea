#include "client/connection.h"
#include "client/acting.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <czmq.h>
#include <poll.h>
#include <sys/queue.h>

enum {
    UNSENT_PATIENCE_MS = 3000,
    STANDBY_PATIENCE_MS = 15000,
    SENT_PATIENCE_MS = 120000,
    UNWATCHED_MS = 2000,
    KEY_MAX_BYTES = 4096,
};

typedef TAILQ_HEAD(pending_list, pending) pending_list;

typedef struct pending {
    int64_t id;
    message *content; /* the request, or in the list `refused` its reply */
    pending_list *list;
    TAILQ_ENTRY(pending) neighbours;
} pending;

struct connection {
    broker_link *link;
    char *key;
    json_t *acting;
    char *tenant;
    digest idempotency_prefix;
    int64_t last_id;
    zhashx_t *by_id;
    pending_list unsent;
    pending_list sent; /* a broker may have these, so they outlast an outage */
    pending_list refused;
    uint64_t session;
    int64_t sent_patience_ms;
    int64_t outage_start_ms;
    int64_t outage_checked_ms;
    bool standby_seen;
};

static size_t hash_id(const void *id)
{
    return (size_t)(*(const int64_t *)id);
}

static int compare_ids(const void *left, const void *right)
{
    return *(const int64_t *)left != *(const int64_t *)right;
}

static void destroy_pending(void **item)
{
    pending *request = *item;
    TAILQ_REMOVE(request->list, request, neighbours);
    message_destroy(&request->content);
    free(request);
}

connection *connection_new(broker_link **link, const char *key)
{
    connection *self = NEW(connection);
    self->link = *link;
    *link = NULL;
    self->key = text_copy(key);
    self->idempotency_prefix = digest_random();
    self->sent_patience_ms = SENT_PATIENCE_MS;
    self->by_id = zhashx_new();
    zhashx_set_key_hasher(self->by_id, hash_id);
    zhashx_set_key_comparator(self->by_id, compare_ids);
    zhashx_set_key_duplicator(self->by_id, NULL);
    zhashx_set_key_destructor(self->by_id, NULL);
    zhashx_set_destructor(self->by_id, destroy_pending);
    TAILQ_INIT(&self->unsent);
    TAILQ_INIT(&self->sent);
    TAILQ_INIT(&self->refused);
    return self;
}

static bool read_owner_key(buffer *key, failure *why)
{
    AUTO_FREE char *path = settings_home_path("owner.key");
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        return fail(why, KIND_NO_BROKER,
                    "no broker is running: there is no %s. Start one with `askq up`, or name a "
                    "remote one in ASKQ_BROKER",
                    path);
    }
    if (!file_read(path, KEY_MAX_BYTES, key, why))
        return false;
    buffer_truncate(key, strcspn(buffer_text(key), "\r\n"));
    return true;
}

connection *connection_from_settings(failure *why)
{
    json_auto_t *acting = NULL;
    if (!acting_from_settings(&acting, why))
        return NULL;
    AUTO_BUFFER buffer owner_key = {0};
    const char *key = setting_text("key");
    /* The owner's key is for the home's own broker, and never goes to another. */
    if (!key && !setting_text("broker")) {
        if (!read_owner_key(&owner_key, why))
            return NULL;
        key = buffer_text(&owner_key);
    }
    broker_link *link = link_from_settings(why);
    if (!link)
        return NULL;
    connection *self = connection_new(&link, key);
    self->tenant = text_copy(setting_text("tenant"));
    self->acting = json_incref(acting);
    self->sent_patience_ms = setting_integer("reconnect_timeout") * 1000;
    return self;
}

void connection_destroy(connection **self)
{
    if (!*self)
        return;
    zhashx_destroy(&(*self)->by_id);
    link_destroy(&(*self)->link);
    json_decref((*self)->acting);
    free((*self)->key);
    free((*self)->tenant);
    free(*self);
    *self = NULL;
}

static void move_to(pending *request, pending_list *list)
{
    if (request->list)
        TAILQ_REMOVE(request->list, request, neighbours);
    TAILQ_INSERT_TAIL(list, request, neighbours);
    request->list = list;
}

static void refuse(connection *self, pending *request, const failure *why)
{
    message_destroy(&request->content);
    request->content = message_with("reply", json_pack("{s:I, s:o}", "id", (json_int_t)request->id,
                                                       "error", failure_to_json(why)));
    move_to(request, &self->refused);
}

static void refuse_all(connection *self, pending_list *list, const failure *why)
{
    while (!TAILQ_EMPTY(list))
        refuse(self, TAILQ_FIRST(list), why);
}

/* False when the session has ended; the request then stays where it is. */
static bool transmit(connection *self, pending *request)
{
    failure why;
    if (link_send(self->link, request->content, &why)) {
        if (request->list != &self->sent)
            move_to(request, &self->sent);
        return true;
    }
    if (failure_is(&why, KIND_NO_BROKER))
        return false;
    refuse(self, request, &why);
    return true;
}

static bool transmit_all(connection *self, pending_list *list)
{
    for (pending *request = TAILQ_FIRST(list), *next; request; request = next) {
        next = TAILQ_NEXT(request, neighbours);
        if (!transmit(self, request))
            return false;
    }
    return true;
}

static void explain_outage(const connection *self, failure *why)
{
    const char *reason = link_reason(self->link);
    if (link_current_state(self->link) == LINK_UNAVAILABLE) {
        fail(why, KIND_OVERLOADED, "the broker cannot take requests: %s", reason);
        why->retry_after_s = 1;
    } else if (self->standby_seen) {
        fail(why, KIND_NO_BROKER, "only a standby broker answers, and it has not taken over");
    } else {
        fail(why, KIND_NO_BROKER,
             "no broker answers. Start one with `askq up`, or check ASKQ_BROKER and "
             "ASKQ_CREDENTIALS for a remote one");
    }
}

static void endure_outage(connection *self)
{
    int64_t now_ms = clock_monotonic_ms();
    /* Silence proves nothing for a time in which nobody was pinging. */
    if (self->outage_checked_ms == 0 || now_ms - self->outage_checked_ms > UNWATCHED_MS) {
        self->outage_start_ms = now_ms;
        self->standby_seen = false;
    }
    self->outage_checked_ms = now_ms;
    self->standby_seen |= link_current_state(self->link) == LINK_STANDBY;

    int64_t lasted_ms = now_ms - self->outage_start_ms;
    failure why;
    if (lasted_ms >= (self->standby_seen ? STANDBY_PATIENCE_MS : UNSENT_PATIENCE_MS)) {
        explain_outage(self, &why);
        refuse_all(self, &self->unsent, &why);
    }
    if (lasted_ms >= self->sent_patience_ms) {
        fail(&why, KIND_NO_BROKER,
             "the broker has been away for %d s. A run that it had accepted goes on when it is "
             "back; `askq runs` will list it",
             (int)(lasted_ms / 1000));
        refuse_all(self, &self->sent, &why);
    }
}

static void follow_session(connection *self)
{
    uint64_t session = link_session(self->link);
    if (session == 0) {
        endure_outage(self);
    } else if (session != self->session) {
        self->outage_checked_ms = 0;
        if (!transmit_all(self, &self->sent) || !transmit_all(self, &self->unsent))
            session = 0;
    }
    self->session = session;
}

static void make_idempotent(const connection *self, json_t *head, int64_t id)
{
    bool adds_schedule = text_equal(field_text(head, "type"), "schedule.add");
    json_t *request = adds_schedule ? head : field(head, "request");
    if (!json_is_object(request) || field(request, "idempotency_key"))
        return;
    /* A copy, because the caller may submit the same object again as a new run. */
    json_t *keyed = adds_schedule ? head : json_copy(request);
    char key[sizeof self->idempotency_prefix.hex];
    (void)snprintf(key, sizeof key, "%.24s-%" PRId64, self->idempotency_prefix.hex, id);
    field_set_text(keyed, "idempotency_key", key);
    if (!adds_schedule)
        json_object_set_new(head, "request", keyed);
}

static pending *add_pending(connection *self)
{
    pending *entry = NEW(pending);
    entry->id = ++self->last_id;
    zhashx_insert(self->by_id, &entry->id, entry);
    move_to(entry, &self->unsent);
    return entry;
}

int64_t connection_refuse(connection *self, const failure *why)
{
    pending *entry = add_pending(self);
    refuse(self, entry, why);
    return entry->id;
}

int64_t connection_send(connection *self, message **request)
{
    pending *entry = add_pending(self);
    entry->content = *request;
    *request = NULL;

    json_t *head = entry->content->head;
    field_set_integer(head, "id", entry->id);
    if (self->key && !json_object_get(head, "key"))
        field_set_text(head, "key", self->key);
    if (self->tenant && !json_object_get(head, "tenant"))
        field_set_text(head, "tenant", self->tenant);
    if (self->acting && !json_object_get(head, "as"))
        field_set(head, "as", self->acting);
    if (message_is(entry->content, "submit"))
        make_idempotent(self, head, entry->id);
    if (self->session != 0 && self->session == link_session(self->link))
        transmit(self, entry);
    return entry->id;
}

void connection_forget(connection *self, int64_t id)
{
    zhashx_delete(self->by_id, &id);
}

static message *next_message(connection *self)
{
    for (message *incoming; (incoming = link_receive(self->link));) {
        int64_t id = field_integer(incoming->head, "id", 0);
        if (zhashx_lookup(self->by_id, &id)) {
            if (message_is(incoming, "reply")) {
                connection_forget(self, id);
                return incoming;
            }
            if (message_is(incoming, "progress"))
                return incoming;
        }
        message_destroy(&incoming);
    }
    return NULL;
}

static message *next_refusal(connection *self)
{
    pending *first = TAILQ_FIRST(&self->refused);
    if (!first)
        return NULL;
    message *reply = first->content;
    first->content = NULL;
    connection_forget(self, first->id);
    return reply;
}

static message *receive_now(connection *self)
{
    for (;;) {
        message *incoming = next_message(self);
        if (incoming)
            return incoming;
        uint64_t before = self->session;
        follow_session(self);
        /* A new session has sent requests, after which the link must be read again. */
        if (self->session == before)
            return next_refusal(self);
    }
}

message *connection_receive(connection *self, int timeout_ms)
{
    int64_t deadline_ms = timeout_ms > 0 ? clock_monotonic_ms() + timeout_ms : 0;
    for (;;) {
        message *incoming = receive_now(self);
        if (incoming || timeout_ms == 0)
            return incoming;
        int64_t wait_ms = connection_timeout_ms(self);
        if (timeout_ms > 0) {
            int64_t left_ms = deadline_ms - clock_monotonic_ms();
            if (left_ms <= 0)
                return NULL;
            wait_ms = left_ms < wait_ms ? left_ms : wait_ms;
        }
        struct pollfd readable = {.fd = connection_fd(self), .events = POLLIN};
        if (poll(&readable, 1, (int)wait_ms) < 0)
            return NULL;
    }
}

int connection_fd(const connection *self)
{
    return link_fd(self->link);
}

int connection_timeout_ms(const connection *self)
{
    return TAILQ_EMPTY(&self->refused) ? link_timeout_ms(self->link) : 0;
}

message *connection_exchange(connection *self, message **request)
{
    int64_t id = connection_send(self, request);
    for (;;) {
        message *incoming = connection_receive(self, -1);
        if (incoming && message_is(incoming, "reply") &&
            field_integer(incoming->head, "id", 0) == id)
            return incoming;
        message_destroy(&incoming);
    }
}

message *connection_call(connection *self, message **request, failure *why)
{
    message *reply = connection_exchange(self, request);
    if (!reply_accepted(reply, why))
        message_destroy(&reply);
    return reply;
}

bool reply_accepted(const message *reply, failure *why)
{
    const json_t *error = field(reply->head, "error");
    return !error || failure_from_json(why, error);
}
