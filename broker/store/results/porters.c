#include "broker/store/results/porters.h"
#include "broker/store/results/checksum.h"
#include "broker/store/results/location.h"
#include "common/clock.h"
#include "common/text.h"
#include <assert.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PORTER_COUNT = 4,
    RETRY_EVERY_MS = 250,
    /* A store that has been away this long gets one try a batch, so that nothing piles up. */
    OUTAGE_PATIENCE_MS = 10000,
};

/* An operation's own copy, since the broker may be gone before it ends. */
typedef struct {
    op_kind kind;
    char *key, *field;
    int limit;
    bytes *content; /* to put, or that was got */
    text_list names;
    char *error;
} job;

typedef struct {
    LIST_OF(job) jobs;
    size_t begun, ended;
    bool abandoned;
    char *outage; /* the error with which the store was given up on */
} load;

typedef struct {
    porters *owner;
    backend *store;
    pthread_t thread;
} porter;

struct porters {
    porter crew[PORTER_COUNT];
    size_t crew_count;
    int done_fd;
    store_batch *batch;
    atomic_bool stopping;
    _Atomic int64_t away_since_ms; /* 0 while the store answers */

    pthread_mutex_t lock; /* of `current` and its counts */
    pthread_cond_t has_work;
    load *current;
};

static void load_free(load *ended)
{
    for (job *each = ended->jobs.items; each < ended->jobs.items + ended->jobs.count; each++) {
        free(each->key);
        free(each->field);
        free(each->error);
        bytes_release(&each->content);
        text_list_release(&each->names);
    }
    free(ended->jobs.items);
    free(ended->outage);
    free(ended);
}

static bool try_job(backend *store, job *self, failure *why)
{
    if (self->kind == OP_PUT)
        return checked_put(store, self->key, self->field, self->content, why);
    if (self->kind == OP_GET)
        return checked_get(store, self->key, self->field, &self->content, why);
    if (self->kind == OP_DELETE)
        return store->remove(store, self->key, why);
    assert(self->kind == OP_RANGE);
    text_list_release(&self->names);
    return store->list(store, NULL, self->field ? self->field : "", self->limit, &self->names, why);
}

/* False when the store is away. */
static bool do_job(const porter *self, job *given)
{
    porters *owner = self->owner;
    failure why;
    while (!try_job(self->store, given, &why)) {
        int64_t now_ms = clock_monotonic_ms();
        bool is_away = why.retry_after_s > 0;
        if (is_away)
            atomic_compare_exchange_strong(&owner->away_since_ms, &(int64_t){0}, now_ms);
        int64_t since_ms = owner->away_since_ms;
        if (!is_away || owner->stopping || (since_ms && now_ms - since_ms > OUTAGE_PATIENCE_MS)) {
            given->error = text_copy(why.message);
            return !is_away;
        }
        poll(NULL, 0, RETRY_EVERY_MS);
    }
    owner->away_since_ms = 0;
    return true;
}

/* It is called with the lock, and lets go of it meanwhile. */
static void take_next_job(const porter *self, load *from)
{
    porters *owner = self->owner;
    job *taken = &from->jobs.items[from->begun++];
    if (from->outage) {
        taken->error = text_copy(from->outage);
    } else {
        pthread_mutex_unlock(&owner->lock);
        bool answers = do_job(self, taken);
        pthread_mutex_lock(&owner->lock);
        if (!answers && !from->outage)
            from->outage = text_copy(taken->error);
    }
    from->ended++;
    if (from->abandoned && from->ended == from->begun)
        load_free(from);
    else if (from->ended == from->jobs.count)
        eventfd_write(owner->done_fd, 1);
}

static void *work(void *context)
{
    const porter *self = context;
    porters *owner = self->owner;
    pthread_mutex_lock(&owner->lock);
    while (!owner->stopping) {
        load *current = owner->current;
        if (current && current->begun < current->jobs.count)
            take_next_job(self, current);
        else
            pthread_cond_wait(&owner->has_work, &owner->lock);
    }
    pthread_mutex_unlock(&owner->lock);
    return NULL;
}

static bool hire(porters *self, const char *location, failure *why)
{
    porter *hired = &self->crew[self->crew_count];
    *hired = (porter){.owner = self, .store = backend_new(location, &self->stopping, why)};
    if (!hired->store)
        return false;
    if (pthread_create(&hired->thread, NULL, work, hired) != 0) {
        hired->store->destroy(hired->store);
        return fail(why, KIND_OVERLOADED, "cannot start a thread for the result store");
    }
    self->crew_count++;
    return true;
}

porters *porters_new(const char *location, failure *why)
{
    porters *self = NEW(porters);
    self->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_work, NULL);
    while (self && location && self->crew_count < PORTER_COUNT)
        if (!hire(self, location, why))
            porters_destroy(&self);
    return self;
}

void porters_destroy(porters **self)
{
    porters *ended = *self;
    if (!ended)
        return;
    porters_abandon(ended);
    pthread_mutex_lock(&ended->lock);
    ended->stopping = true;
    pthread_cond_broadcast(&ended->has_work);
    pthread_mutex_unlock(&ended->lock);
    for (porter *each = ended->crew; each < ended->crew + ended->crew_count; each++) {
        pthread_join(each->thread, NULL);
        each->store->destroy(each->store);
    }
    close(ended->done_fd);
    free(ended);
    *self = NULL;
}

static load *load_of(const store_batch *batch)
{
    load *made = NEW(load);
    const store_op *op;
    TAILQ_FOREACH (op, &batch->ops, entry)
        if (op->kind != OP_NONE)
            *LIST_ADD(&made->jobs) = (job){.kind = op->kind,
                                           .key = text_copy(op->key),
                                           .field = text_copy(op->field),
                                           .limit = op->limit,
                                           .content = bytes_retain(op->value)};
    return made;
}

void porters_begin(porters *self, store_batch *batch)
{
    assert(!self->batch);
    load *made = load_of(batch);
    for (; self->crew_count == 0 && made->begun < made->jobs.count; made->ended = ++made->begun)
        made->jobs.items[made->begun].error = text_copy("ASKQ_RESULT_STORE is no longer set");
    if (made->ended == made->jobs.count)
        eventfd_write(self->done_fd, 1);
    self->batch = batch;
    pthread_mutex_lock(&self->lock);
    self->current = made;
    pthread_cond_broadcast(&self->has_work);
    pthread_mutex_unlock(&self->lock);
}

int porters_fd(const porters *self)
{
    return self->done_fd;
}

static void report(job *done, store_op *op)
{
    op->error = text_copy(done->error);
    if (op->kind == OP_GET)
        op_share_found(op, done->content);
    for (size_t i = 0; i < done->names.count; i++)
        op_add_found(op, done->names.items[i], strlen(done->names.items[i]));
}

bool porters_finish(porters *self)
{
    eventfd_read(self->done_fd, &(eventfd_t){0});
    pthread_mutex_lock(&self->lock);
    bool is_done = self->current && self->current->ended == self->current->jobs.count;
    pthread_mutex_unlock(&self->lock);
    if (!is_done)
        return false;
    job *next = self->current->jobs.items;
    store_op *op;
    TAILQ_FOREACH (op, &self->batch->ops, entry)
        if (op->kind != OP_NONE)
            report(next++, op);
    porters_abandon(self);
    return true;
}

void porters_abandon(porters *self)
{
    pthread_mutex_lock(&self->lock);
    if (self->current && self->current->ended == self->current->begun)
        load_free(self->current);
    else if (self->current)
        self->current->abandoned = true;
    self->current = NULL;
    self->batch = NULL;
    pthread_mutex_unlock(&self->lock);
}
