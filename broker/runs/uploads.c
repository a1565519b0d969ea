/* Large parts on their way into the store, from a task's first row group to its result. */
#include "broker/runs/state.h"
#include "proto/table_groups.h"

upload *upload_new(const step_task *sending, int64_t lease_id)
{
    runs *owner = sending->active->owner;
    upload *self = NEW(upload);
    *self = (upload){.owner = owner,
                     .load = sending->active->load,
                     .task_name = step_task_name(sending),
                     .lease = lease_id,
                     .group_rows = json_array()};
    SET_CHARS(self->run_id, sending->active->run->id);
    TAILQ_INSERT_TAIL(&owner->uploads, self, entry);
    return self;
}

upload *upload_find(const step_task *sending, int64_t lease_id)
{
    upload *each;
    TAILQ_FOREACH (each, &sending->active->owner->uploads, entry)
        if (each->lease == lease_id && !each->result && !each->given_up &&
            step_task_named(each->owner, each->task_name.text) == sending)
            return each;
    return NULL;
}

step_task *upload_task(const upload *self)
{
    step_task *named = self->given_up ? NULL : step_task_named(self->owner, self->task_name.text);
    if (!named)
        return NULL;
    const lease *held = named->task.lease;
    bool is_current =
        self->result ? named->storing == self->result : held && held->id == self->lease;
    return is_current ? named : NULL;
}

void upload_drop_groups(upload *self)
{
    for (size_t i = 0; i < self->groups.count; i++)
        bytes_release(&self->groups.items[i]);
    free((void *)self->groups.items);
    self->groups.items = NULL;
    self->groups.count = 0;
}

void upload_free(upload *self)
{
    TAILQ_REMOVE(&self->owner->uploads, self, entry);
    self->load->arriving_bytes -= self->bytes;
    for (size_t i = 0; i < self->folders.count; i++)
        json_object_del(self->owner->filling, self->folders.items[i]);
    text_list_release(&self->folders);
    upload_drop_groups(self);
    step_result_destroy(&self->result);
    json_decref(self->group_rows);
    free(self->error);
    free(self);
}

/* Only once nothing of it is under way, since the result store keeps no order. */
static void discard(upload *self)
{
    bool in_redis = !self->owner->on.env->config.has_result_store;
    for (size_t i = 0; i < self->folders.count; i++)
        folder_discard(self->owner, (folder){self->folders.items[i], in_redis});
    upload_free(self);
}

void uploads_tidy(runs *self)
{
    for (upload *each = TAILQ_FIRST(&self->uploads), *next; each; each = next) {
        next = TAILQ_NEXT(each, entry);
        if (each->waits == 0 && !upload_task(each))
            discard(each);
    }
}

void upload_add_piece(upload *self, kept_part *part, bytes *piece)
{
    if (part->pieces == 0) {
        folder_assign(self->owner, self->run_id, part);
        text_list_add(&self->folders, part->folder);
        field_set_flag(self->owner->filling, part->folder, true);
    }
    piece_put(self->owner->on.store, folder_of(part), part->pieces++, piece);
    part->size += (int64_t)bytes_size(piece);
    self->bytes += (int64_t)bytes_size(piece);
    self->load->arriving_bytes += (int64_t)bytes_size(piece);
}

void upload_add_bytes(upload *self, kept_part *part, bytes *content)
{
    size_t size = bytes_size(content);
    size_t stride = size <= GROUP_USUAL_MAX_BYTES ? size : GROUP_BYTES;
    for (size_t offset = 0; offset < size; offset += stride) {
        AUTO_BYTES bytes *piece =
            bytes_slice(content, offset, size - offset < stride ? size - offset : stride);
        upload_add_piece(self, part, piece);
    }
}

void upload_add_table(upload *self, step_output *rows, bytes *whole)
{
    int64_t groups = (int64_t)(bytes_size(whole) / GROUP_BYTES) + 1;
    int64_t stride = rows->row_count / groups + 1;
    bool needs_groups = bytes_size(whole) > GROUP_USUAL_MAX_BYTES;
    for (int64_t first = 0; needs_groups && first < rows->row_count; first += stride) {
        row_span span = {first,
                         rows->row_count - first < stride ? rows->row_count : first + stride};
        failure why;
        AUTO_BYTES bytes *group = table_gather(&whole, 1, cut_of(rows, span), &why);
        if (!group) {
            /* What is no table at all is kept as it came, for its reader to refuse. */
            self->error = first > 0 && !self->error ? text_copy(why.message) : self->error;
            break;
        }
        rows->group_rows = rows->group_rows ? rows->group_rows : json_array();
        json_array_append_new(rows->group_rows, json_integer(span.end - span.first));
        upload_add_piece(self, &rows->part, group);
    }
    if (!rows->group_rows)
        upload_add_bytes(self, &rows->part, whole);
}

typedef struct {
    upload *subject;
    upload_handler *handler;
    call *asked;
} pause_for_store;

static void on_stored(void *state, findings found)
{
    AUTO_FREE pause_for_store *over = state;
    upload *self = over->subject;
    self->waits--;
    if (found.error && !self->error)
        self->error = text_copy(found.error);
    over->handler(self, over->asked);
}

void upload_then(upload *self, upload_handler *handler, call *asked)
{
    pause_for_store *begun = NEW(pause_for_store);
    *begun = (pause_for_store){self, handler, asked};
    self->waits++;
    store_then(self->owner->on.store, folder_channel(!self->owner->on.env->config.has_result_store),
               (continuation){on_stored, begun, free});
}
