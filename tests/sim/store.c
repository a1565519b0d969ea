/* Redis and the result store, each an object of objects. An index is an object whose values do not
 * matter. */
#include "tests/sim/world.h"

static json_t *redis, *folders;

static void write_op(json_t *keys, const store_op *op)
{
    if (!field(keys, op->key))
        json_object_set_new(keys, op->key, json_object());
    if (op->kind == OP_DELETE)
        json_object_del(keys, op->key);
    else if (op->kind == OP_REMOVE || op->kind == OP_UNINDEX)
        json_object_del(field(keys, op->key), op->field);
    else
        json_object_set_new(field(keys, op->key), op->field,
                            json_stringn_nocheck(bytes_data(op->value), bytes_size(op->value)));
}

static void read_range(store_op *op, json_t *index)
{
    int direction = op->kind == OP_RANGE ? 1 : -1;
    const char *after = op->field;
    for (int count = 0; count < op->limit; count++) {
        const char *nearest = NULL;
        const char *member;
        json_t *unused;
        json_object_foreach (index, member, unused)
            if ((!after || strcmp(member, after) * direction > 0) &&
                (!nearest || strcmp(member, nearest) * direction < 0))
                nearest = member;
        if (!nearest)
            return;
        op_add_found(op, nearest, strlen(nearest));
        after = nearest;
    }
}

static void read_op(json_t *keys, store_op *op)
{
    json_t *hash = field(keys, op->key);
    const char *name;
    json_t *value;
    if (op->kind == OP_GET) {
        value = field(hash, op->field);
        op_add_found(op, json_string_value(value), json_string_length(value));
    } else if (op->kind == OP_GET_ALL) {
        json_object_foreach (hash, name, value) {
            op_add_found(op, name, strlen(name));
            op_add_found(op, json_string_value(value), json_string_length(value));
        }
    } else if (op->kind != OP_NONE) {
        read_range(op, hash);
    }
}

static void apply_to_redis(store_batch *batch)
{
    store_op *op;
    TAILQ_FOREACH (op, &batch->ops, entry)
        if (op_writes(op))
            write_op(redis, op);
    TAILQ_FOREACH (op, &batch->ops, entry)
        if (!op_writes(op))
            read_op(redis, op);
    batch->store_full = fault(50);
}

static void apply_to_folders(store_op *op)
{
    if (op->kind != OP_NONE && fault(40))
        op->error = text_copy("it is away");
    if (op_writes(op) && (!op->error || random_below(2)))
        write_op(folders, op);
    else if (op->kind == OP_GET && op->error)
        op_add_found(op, NULL, 0);
    else if (op->kind == OP_GET)
        read_op(folders, op);
    else if (op->kind == OP_RANGE && !op->error)
        read_range(op, folders);
}

void store_apply(channel which, store_batch *batch)
{
    if (!redis) {
        redis = json_object();
        folders = json_object();
    }
    if (which != CHANNEL_RESULTS) {
        apply_to_redis(batch);
        return;
    }
    /* Deletions first, since the result store promises no order. */
    store_op *op;
    TAILQ_FOREACH (op, &batch->ops, entry)
        if (op->kind == OP_DELETE)
            apply_to_folders(op);
    TAILQ_FOREACH (op, &batch->ops, entry)
        if (op->kind != OP_DELETE)
            apply_to_folders(op);
}

json_t *store_contents(void)
{
    return redis;
}

json_t *store_folders(void)
{
    return folders;
}

void store_clear(void)
{
    json_decref(redis);
    json_decref(folders);
    redis = folders = NULL;
}
