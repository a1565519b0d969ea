#include "executor/group_sender.h"
#include "common/json.h"

enum { UNCONFIRMED_GROUPS_MAX = 4 };

/* A broker that refuses a group also cancels the task, or has never heard of it and soon will. */
static void on_confirmed(task *query, const message *reply, void *context)
{
    (void)query;
    (void)reply;
    group_sender *self = context;
    self->unconfirmed--;
    reader_listen(self->reader, true);
}

void group_sender_pass_on(group_sender *self, task *query, reader_entry *from, bytes *group,
                          int64_t row_count)
{
    message *request = message_new("rows.put");
    field_set_integer(request->head, "index", self->sent++);
    field_set_integer(request->head, "row_count", row_count);
    message_add_part(request, group);
    self->reader = from;
    if (++self->unconfirmed == UNCONFIRMED_GROUPS_MAX)
        reader_listen(from, false);
    task_call(query, &request, on_confirmed, self);
}
