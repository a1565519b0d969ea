#include "broker/store/storage.h"
#include "broker/base/names.h"
#include "common/memory.h"
#include <assert.h>
#include <stdlib.h>

enum { BULK_BATCH_MAX_BYTES = 256 << 10, BULK_READ_GUESS_BYTES = 64 << 10 };
enum { RESULTS_BATCH_MAX_OPS = 16 };

typedef struct {
    store_op op; /* first, so that a batch's entries can be cast back */
    continuation then;
    message *outgoing;
    peer to;
    char names[];
} queued_op;

typedef struct {
    store_batch waiting;
    store_batch under_way;
    bool busy;
    findings found;
} channel_state;

struct storage {
    const broker_env *env;
    channel_state channels[CHANNEL_COUNT];
    bool expects_write;
    bool full;
    short_text disk_shortage;
    bool frees_much;
    int64_t batches_done;
};

storage *storage_new(const broker_env *env)
{
    storage *self = NEW(storage);
    self->env = env;
    for (channel which = 0; which < CHANNEL_COUNT; which++) {
        TAILQ_INIT(&self->channels[which].waiting.ops);
        TAILQ_INIT(&self->channels[which].under_way.ops);
    }
    return self;
}

static void release_findings(findings *found)
{
    for (size_t i = 0; i < found->count; i++)
        bytes_release(&found->values[i]);
    free((void *)found->values);
    free(found->error);
    *found = (findings){0};
}

static void free_op(queued_op *queued)
{
    release_findings(&(findings){queued->op.found, queued->op.found_count, queued->op.error});
    bytes_release(&queued->op.value);
    message_destroy(&queued->outgoing);
    free(queued);
}

static queued_op *pop_op(store_batch *batch)
{
    store_op *first = TAILQ_FIRST(&batch->ops);
    if (first)
        TAILQ_REMOVE(&batch->ops, first, entry);
    return (queued_op *)first;
}

void storage_destroy(storage **self)
{
    for (channel which = 0; which < CHANNEL_COUNT; which++) {
        channel_state *state = &(*self)->channels[which];
        TAILQ_CONCAT(&state->waiting.ops, &state->under_way.ops, entry);
        for (queued_op *queued; (queued = pop_op(&state->waiting));) {
            if (queued->then.abandon)
                queued->then.abandon(queued->then.state);
            free_op(queued);
        }
        release_findings(&state->found);
    }
    free(*self);
    *self = NULL;
}

static queued_op *add_op(storage *self, channel which, op_kind kind, const char *key,
                         const char *name)
{
    size_t key_size = strlen(key) + 1;
    size_t name_size = name ? strlen(name) + 1 : 0;
    queued_op *queued = memory_new(1, sizeof *queued + key_size + name_size);
    queued->op.kind = kind;
    queued->op.key = memcpy(queued->names, key, key_size);
    queued->op.field = name ? memcpy(queued->names + key_size, name, name_size) : NULL;
    TAILQ_INSERT_TAIL(&self->channels[which].waiting.ops, &queued->op, entry);
    return queued;
}

void store_put(storage *self, channel which, const char *key, const char *name, bytes *value)
{
    add_op(self, which, OP_PUT, key, name)->op.value = bytes_retain(value);
}

void store_do(storage *self, channel which, op_kind kind, const char *key, const char *name)
{
    add_op(self, which, kind, key, name);
}

void store_range(storage *self, channel which, op_kind kind, const char *key, const char *after,
                 int limit)
{
    add_op(self, which, kind, key, after)->op.limit = limit;
}

void store_expect_write(storage *self)
{
    self->expects_write = true;
}

void store_then(storage *self, channel which, continuation then)
{
    add_op(self, which, OP_NONE, "", NULL)->then = then;
}

static bool all_is_stored(const storage *self)
{
    const channel_state *records = &self->channels[CHANNEL_RECORDS];
    return TAILQ_EMPTY(&records->under_way.ops) && TAILQ_EMPTY(&records->waiting.ops) &&
           !self->expects_write;
}

void store_then_send(storage *self, const peer *to, message **outgoing)
{
    if (all_is_stored(self)) {
        env_send(self->env, to, *outgoing);
        message_destroy(outgoing);
        return;
    }
    queued_op *queued = add_op(self, CHANNEL_RECORDS, OP_NONE, "", NULL);
    queued->to = *to;
    queued->outgoing = *outgoing;
    *outgoing = NULL;
}

bool storage_is_busy(const storage *self, channel which)
{
    return self->channels[which].busy;
}

/* Redis serves one command at a time, so bulk data goes in small helpings. */
static size_t share_of_batch(const store_op *op, channel which)
{
    if (which == CHANNEL_RESULTS)
        return op->kind == OP_NONE ? 0 : BULK_BATCH_MAX_BYTES / RESULTS_BATCH_MAX_OPS;
    return op->kind == OP_GET ? BULK_READ_GUESS_BYTES : bytes_size(op->value);
}

store_batch *storage_take_batch(storage *self, channel which)
{
    channel_state *state = &self->channels[which];
    assert(!state->busy);
    if (which == CHANNEL_RECORDS)
        self->expects_write = false;
    if (TAILQ_EMPTY(&state->waiting.ops))
        return NULL;
    state->busy = true;
    if (which == CHANNEL_RECORDS) {
        TAILQ_CONCAT(&state->under_way.ops, &state->waiting.ops, entry);
        state->under_way.frees_much = self->frees_much;
        self->frees_much = false;
    }
    queued_op *next;
    for (size_t size = 0; size < BULK_BATCH_MAX_BYTES && (next = pop_op(&state->waiting));) {
        size += share_of_batch(&next->op, which);
        TAILQ_INSERT_TAIL(&state->under_way.ops, &next->op, entry);
    }
    return &state->under_way;
}

bool store_is_full(const storage *self)
{
    return self->full || self->disk_shortage.text[0];
}

const char *store_shortage(const storage *self)
{
    if (self->disk_shortage.text[0])
        return self->disk_shortage.text;
    return self->full ? "Redis is full: it is at its memory limit (maxmemory, or "
                        "ASKQ_REDIS_MEMORY_MB for the private one)"
                      : NULL;
}

void storage_set_disk_shortage(storage *self, const char *shortage)
{
    if (!shortage[0] != !self->disk_shortage.text[0])
        env_log(self->env, LEVEL_WARNING, NULL, "%s",
                shortage[0] ? shortage : "the disk has room again");
    SET_CHARS(self->disk_shortage.text, shortage);
}

void store_note_mass_deletion(storage *self)
{
    self->frees_much = true;
}

int64_t store_batches_done(const storage *self)
{
    return self->batches_done;
}

static void gather(findings *found, store_op *op)
{
    if (!found->error) {
        found->error = op->error;
        op->error = NULL;
    }
    if (op->found_count == 0)
        return;
    found->values = (bytes **)memory_resize((void *)found->values, found->count + op->found_count,
                                            sizeof(bytes *));
    for (size_t i = 0; i < op->found_count; i++)
        found->values[found->count++] = op->found[i];
    op->found_count = 0;
}

void storage_finish_batch(storage *self, channel which)
{
    channel_state *state = &self->channels[which];
    assert(state->busy);
    if (which == CHANNEL_RECORDS && state->under_way.store_full != self->full) {
        self->full = state->under_way.store_full;
        env_log(self->env, LEVEL_WARNING, NULL,
                self->full ? "Redis is full" : "Redis has room again");
    }
    for (queued_op *done; (done = pop_op(&state->under_way));) {
        gather(&state->found, &done->op);
        if (done->outgoing)
            env_send(self->env, &done->to, done->outgoing);
        if (done->then.handler) {
            done->then.handler(done->then.state, state->found);
            release_findings(&state->found);
        }
        free_op(done);
    }
    state->busy = false;
    self->batches_done += which == CHANNEL_RECORDS;
}
