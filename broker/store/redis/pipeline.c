#include "broker/store/redis/pipeline.h"
#include "broker/store/redis/write_groups.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { ANSWER_PATIENCE_MS = 8000, REPLICA_PATIENCE_MS = 3000 };

/* Arguments: the prefix, the lease's token, the time to renew it for or 0, and then the commands,
 * each after the number of its words. The script may pass the memory limit, because a run that was
 * accepted must be able to end; ROOM_SCRIPT is what stops new work. */
const char WRITE_SCRIPT[] =
    "#!lua flags=allow-oom\n"
    "local call, prefix = redis.call, ARGV[1]\n"
    "if call('GET', prefix .. 'leader') ~= ARGV[2] then\n"
    "  return redis.error_reply('FENCED another broker has taken over, or the data is gone')\n"
    "end\n"
    "if ARGV[3] ~= '0' then call('SET', prefix .. 'leader-alive', ARGV[2], 'PX', ARGV[3]) end\n"
    "local at = 4\n"
    "while at <= #ARGV do\n"
    "  local last = at + ARGV[at]\n"
    "  call(unpack(ARGV, at + 1, last))\n"
    "  at = last + 1\n"
    "end\n"
    "return 1\n";

/* Redis refuses a script with this first line while it is past its memory limit. */
const char ROOM_SCRIPT[] = "#!lua\nreturn 1\n";

static const char *const commands[] = {
    [OP_PUT] = "HSET",        [OP_REMOVE] = "HDEL",       [OP_DELETE] = "UNLINK",
    [OP_INDEX] = "ZADD",      [OP_UNINDEX] = "ZREM",      [OP_GET] = "HGET",
    [OP_GET_ALL] = "HGETALL", [OP_RANGE] = "ZRANGEBYLEX", [OP_RANGE_BACK] = "ZREVRANGEBYLEX",
};

/* A batch's commands, in the order of their replies. */
typedef enum {
    AWAIT_WRITE,
    AWAIT_REPLICAS,
    AWAIT_ROOM,
    AWAIT_REWRITE,
    AWAIT_READS,
    AWAIT_NOTHING
} awaited;

struct pipeline {
    redis_link *connection;
    const pipeline_terms *terms;
    buffer outgoing;
    size_t written;
    store_batch *batch;
    bool sent[AWAIT_READS];
    store_op *next_read;
    int64_t give_up_ms;
};

pipeline *pipeline_new(redis_link *connection, const pipeline_terms *terms)
{
    pipeline *self = NEW(pipeline);
    self->connection = connection;
    self->terms = terms;
    int fd = redis_link_fd(connection);
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    return self;
}

void pipeline_destroy(pipeline **self)
{
    if (!*self)
        return;
    redis_link_free((*self)->connection);
    buffer_release(&(*self)->outgoing);
    free(*self);
    *self = NULL;
}

enum { NUMBER_MAX_BYTES = 24 };

/* Writes the digits so that they end at `end`, and gives their start. */
static char *digits_before(char *end, size_t number)
{
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    return end;
}

/* Commands are written here and not by hiredis, which would copy every value twice more and need
 * an array of all the arguments. */
static void put_count(pipeline *self, char marker, size_t count)
{
    char text[NUMBER_MAX_BYTES];
    char *start = text + sizeof text;
    *--start = '\n';
    *--start = '\r';
    start = digits_before(start, count);
    *--start = marker;
    buffer_append(&self->outgoing, start, (size_t)(text + sizeof text - start));
}

static void put_joined(pipeline *self, const char *first, const char *data, size_t size)
{
    put_count(self, '$', strlen(first) + size);
    buffer_append_text(&self->outgoing, first);
    buffer_append(&self->outgoing, data, size);
    buffer_append(&self->outgoing, "\r\n", 2);
}

static void put_text(pipeline *self, const char *text)
{
    put_joined(self, text, "", 0);
}

static void put_number(pipeline *self, size_t number)
{
    char text[NUMBER_MAX_BYTES] = "";
    put_text(self, digits_before(text + sizeof text - 1, number));
}

static void put_command_and_key(pipeline *self, const store_op *op)
{
    put_text(self, commands[op->kind]);
    put_joined(self, self->terms->prefix, op->key, strlen(op->key));
}

static void put_script(pipeline *self, const char *script, size_t argument_count)
{
    put_count(self, '*', 3 + argument_count);
    put_text(self, "EVALSHA");
    put_text(self, script);
    put_text(self, "0");
}

/* How many words a write adds to its command, after the key. */
static size_t words_of(const store_op *op)
{
    if (op->kind == OP_PUT || op->kind == OP_INDEX)
        return 2;
    return op->kind == OP_DELETE ? 0 : 1;
}

static size_t words_in(write_group group)
{
    return 2 + group.count * words_of(group.writes[0].op);
}

static void put_group(pipeline *self, write_group group)
{
    put_number(self, words_in(group));
    put_command_and_key(self, group.writes[0].op);
    for (size_t i = 0; i < group.count; i++) {
        const store_op *op = group.writes[i].op;
        if (op->kind == OP_INDEX)
            put_text(self, "0");
        if (op->kind != OP_DELETE)
            put_text(self, op->field);
        if (op->kind == OP_PUT)
            put_joined(self, "", bytes_data(op->value), bytes_size(op->value));
    }
}

static void put_writes(pipeline *self, const write_groups *groups, int lease_ms)
{
    size_t argument_count = 3;
    for (size_t i = 0; i < groups->count; i++)
        argument_count += 1 + words_in(groups->items[i]);
    put_script(self, self->terms->write_script, argument_count);
    put_text(self, self->terms->prefix);
    put_text(self, self->terms->token);
    put_number(self, (size_t)lease_ms);
    for (size_t i = 0; i < groups->count; i++)
        put_group(self, groups->items[i]);
}

static void put_range(pipeline *self, const store_op *op)
{
    bool forward = op->kind == OP_RANGE;
    put_count(self, '*', 7);
    put_command_and_key(self, op);
    if (op->field)
        put_joined(self, "(", op->field, strlen(op->field));
    else
        put_text(self, forward ? "-" : "+");
    put_text(self, forward ? "+" : "-");
    put_text(self, "LIMIT");
    put_text(self, "0");
    put_number(self, (size_t)op->limit);
}

static void put_read(pipeline *self, const store_op *op)
{
    if (op->kind == OP_RANGE || op->kind == OP_RANGE_BACK) {
        put_range(self, op);
        return;
    }
    put_count(self, '*', op->field ? 3 : 2);
    put_command_and_key(self, op);
    if (op->field)
        put_text(self, op->field);
}

static store_op *first_read_from(store_op *op)
{
    while (op && (op_writes(op) || op->kind == OP_NONE))
        op = TAILQ_NEXT(op, entry);
    return op;
}

static bool write_some(pipeline *self, failure *why)
{
    if (self->written == self->outgoing.size)
        return true;
    size_t before = self->written;
    if (!redis_link_write(self->connection, self->outgoing.data + before,
                          self->outgoing.size - before, &self->written, why))
        return false;
    if (self->written > before)
        self->give_up_ms = clock_monotonic_ms() + ANSWER_PATIENCE_MS;
    return true;
}

bool pipeline_can_begin(const pipeline *self)
{
    return self->written == self->outgoing.size;
}

void pipeline_begin(pipeline *self, store_batch *batch, int lease_ms, bool ask_room)
{
    AUTO_WRITE_GROUPS write_groups groups = write_groups_of(batch);
    self->batch = batch;
    self->next_read = first_read_from(TAILQ_FIRST(&batch->ops));
    self->sent[AWAIT_WRITE] = groups.count > 0 || lease_ms > 0;
    self->sent[AWAIT_REPLICAS] = self->sent[AWAIT_WRITE] && self->terms->replicas > 0;
    self->sent[AWAIT_ROOM] = ask_room;
    self->sent[AWAIT_REWRITE] = batch->frees_much;
    self->give_up_ms = clock_monotonic_ms() + ANSWER_PATIENCE_MS;
    self->written = 0;
    buffer_truncate(&self->outgoing, 0);

    if (self->sent[AWAIT_WRITE])
        put_writes(self, &groups, lease_ms);
    if (self->sent[AWAIT_REPLICAS]) {
        put_count(self, '*', 3);
        put_text(self, "WAIT");
        put_number(self, (size_t)self->terms->replicas);
        put_number(self, REPLICA_PATIENCE_MS);
    }
    if (ask_room)
        put_script(self, self->terms->room_script, 0);
    if (batch->frees_much) {
        put_count(self, '*', 1);
        put_text(self, "BGREWRITEAOF");
    }
    for (store_op *op = self->next_read; op; op = first_read_from(TAILQ_NEXT(op, entry)))
        put_read(self, op);
    failure seen_again_when_polled;
    write_some(self, &seen_again_when_polled);
}

static awaited next_awaited(const pipeline *self)
{
    for (awaited next = AWAIT_WRITE; next < AWAIT_READS; next++)
        if (self->sent[next])
            return next;
    return self->next_read ? AWAIT_READS : AWAIT_NOTHING;
}

struct pollfd pipeline_poll_entry(const pipeline *self)
{
    /* A batch with no command in it is done as soon as the poll returns, so it must return. */
    bool is_empty_batch = self->batch && next_awaited(self) == AWAIT_NOTHING;
    bool wants_to_write = self->written < self->outgoing.size || is_empty_batch;
    return (struct pollfd){.fd = redis_link_fd(self->connection),
                           .events = (short)(POLLIN | (wants_to_write ? POLLOUT : 0))};
}

static void take_read(pipeline *self, const redisReply *reply)
{
    store_op *op = self->next_read;
    if (op->kind == OP_GET)
        op_add_found(op, reply->str, (size_t)reply->len);
    for (size_t i = 0; i < reply->elements; i++)
        op_add_found(op, reply->element[i]->str, (size_t)reply->element[i]->len);
    self->next_read = first_read_from(TAILQ_NEXT(op, entry));
}

static bool take_reply(pipeline *self, const redisReply *reply, failure *why)
{
    awaited next = next_awaited(self);
    bool is_error = reply->type == REDIS_REPLY_ERROR;
    if (next == AWAIT_NOTHING)
        return fail(why, KIND_OVERLOADED, "it sent a reply to no command");
    if (is_error && next != AWAIT_REWRITE &&
        !(next == AWAIT_ROOM && text_starts_with(reply->str, "OOM")))
        return fail(why, KIND_OVERLOADED, "%s", reply->str);
    if (next == AWAIT_REPLICAS && reply->integer < self->terms->replicas)
        return fail(why, KIND_OVERLOADED,
                    "only %lld of %d replicas confirmed a write (ASKQ_REDIS_REPLICAS)",
                    reply->integer, self->terms->replicas);
    if (next == AWAIT_ROOM)
        self->batch->store_full = is_error;
    if (next == AWAIT_READS)
        take_read(self, reply);
    else
        self->sent[next] = false;
    return true;
}

static bool read_some(pipeline *self, failure *why)
{
    bool heard;
    if (!redis_link_read(self->connection, &heard, why))
        return false;
    if (heard)
        self->give_up_ms = clock_monotonic_ms() + ANSWER_PATIENCE_MS;
    for (;;) {
        AUTO_REPLY redisReply *reply = NULL;
        if (!redis_link_next_reply(self->connection, &reply, why))
            return false;
        if (!reply)
            return true;
        if (!take_reply(self, reply, why))
            return false;
    }
}

bool pipeline_progress(pipeline *self, short ready, bool *done, failure *why)
{
    *done = false;
    if ((ready & POLLOUT) && !write_some(self, why))
        return false;
    bool is_overdue = self->batch && clock_monotonic_ms() > self->give_up_ms;
    /* One more read before giving up, in case it was this process that paused. */
    if (((ready & ~POLLOUT) || is_overdue) && !read_some(self, why))
        return false;
    if (!self->batch)
        return true;
    *done = next_awaited(self) == AWAIT_NOTHING;
    if (*done)
        self->batch = NULL;
    return *done || clock_monotonic_ms() <= self->give_up_ms ||
           fail(why, KIND_OVERLOADED, "it gave no answer in %d s", ANSWER_PATIENCE_MS / 1000);
}
