/* Replies whose part is something that a run keeps: a file, a table, or some rows of one. */
#include "broker/runs/state.h"

typedef struct {
    call *asked;
    message *answer;
} pending_reply;

static void pending_reply_free(void *state)
{
    message_destroy(&((pending_reply *)state)->answer);
    free(state);
}

static void reply_with_content(call *asked, message **answer, bytes *content, const failure *why)
{
    if (content) {
        message_add_part(*answer, content);
        reply_with(asked, answer);
    } else {
        message_destroy(answer);
        refuse_with(asked, why);
    }
}

static void on_content(void *state, bytes *content, const failure *why)
{
    pending_reply *due = state;
    reply_with_content(due->asked, &due->answer, content, why);
    pending_reply_free(due);
}

static part_receiver receiver_for_reply(call *asked, message **answer)
{
    pending_reply *due = NEW(pending_reply);
    *due = (pending_reply){asked, *answer};
    *answer = NULL;
    return (part_receiver){on_content, due, pending_reply_free};
}

void reply_with_part(runs *self, call *asked, message **answer, const run *shown,
                     const kept_part *part)
{
    if (part->folder[0])
        part_read(self, shown->id, part, receiver_for_reply(asked, answer));
    else
        reply_with_blob(asked, answer, run_key(shown->id).text, part->name, (size_t)part->size);
}

bool check_range(call *asked)
{
    static const char *const names[] = {"offset", "limit"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (call_field(asked, names[i]) && field_integer(asked->body->head, names[i], -1) < 0) {
            refuse(asked, KIND_INVALID_REQUEST, "\"%s\" must be a whole number, 0 or more",
                   names[i]);
            return false;
        }
    }
    return true;
}

static bool asks_for_range(const call *asked)
{
    return call_field(asked, "offset") || call_field(asked, "limit");
}

bool takes_table_as_it_is(const call *asked, const step_output *rows)
{
    return !asks_for_range(asked) && !(rows->group_rows && call_flag(asked, "groups"));
}

static row_span span_asked_for(const call *asked, const step_output *rows)
{
    int64_t count = span_of_all(rows).end;
    int64_t offset = field_integer(asked->body->head, "offset", 0);
    int64_t most = field_integer(asked->body->head, "limit", INT64_MAX);
    int64_t first = offset < count ? offset : count;
    return (row_span){first, most < count - first ? first + most : count};
}

/* Says in the reply which rows it has, and how to ask for the rest. */
static row_span choose_rows(const call *asked, json_t *head, const run *shown,
                            const step_output *rows)
{
    row_span wanted = span_asked_for(asked, rows);
    row_span sent = call_flag(asked, "groups") ? span_within_group(rows, wanted) : wanted;
    json_t *view = field(field(head, "run"), "answer");
    if (view && asks_for_range(asked))
        field_set_integer(view, "offset", wanted.first);
    if (sent.end < wanted.end)
        json_object_set_new(head, "next",
                            json_pack("{sssssIsI}", "run", shown->id, "result", rows->part.folder,
                                      "offset", (json_int_t)sent.end, "limit",
                                      (json_int_t)(wanted.end - sent.end)));
    return sent;
}

/* Going by the size of an average row. */
static bool check_readable(const step_output *rows, row_span span, failure *why)
{
    double share =
        rows->row_count > 0 ? (double)(span.end - span.first) / (double)rows->row_count : 1;
    if (rows->part.unstored)
        return fail(why, KIND_NOT_FOUND,
                    "this step's result was a large intermediate one, and those are not kept");
    return share * (double)rows->part.size <= WORKER_BODY_MAX_BYTES ||
           fail(why, KIND_INVALID_REQUEST,
                "the rows are over %d MiB, too much for one reply: ask for fewer with offset and "
                "limit, or use a client that reads row groups",
                WORKER_BODY_MAX_BYTES >> 20);
}

void reply_with_rows(runs *self, call *asked, message **answer, const run *shown,
                     const step_output *rows)
{
    if (field_integer(asked->body->head, "limit", -1) == 0) {
        reply_with(asked, answer);
        return;
    }
    row_span span = choose_rows(asked, (*answer)->head, shown, rows);
    const active_run *active = active_find(self, shown->id);
    bytes *held = active ? active_held(active, rows->part.name) : NULL;
    failure why;
    if (held) {
        AUTO_BYTES bytes *content = span_is_all(rows, span)
                                        ? bytes_retain(held)
                                        : table_gather(&held, 1, cut_of(rows, span), &why);
        reply_with_content(asked, answer, content, &why);
    } else if (!check_readable(rows, span, &why)) {
        reply_with_content(asked, answer, NULL, &why);
    } else if (!rows->group_rows && span_is_all(rows, span)) {
        reply_with_part(self, asked, answer, shown, &rows->part);
    } else {
        rows_read(self, shown->id, rows, span, receiver_for_reply(asked, answer));
    }
}

static const step_output *output_in(const run *owner, const char *folder_text)
{
    for (size_t i = 0; folder_text && *folder_text && i < owner->steps.count; i++) {
        const step_result *result = owner->steps.items[i].result;
        for (size_t index = 0; result && index < result->outputs.count; index++)
            if (text_equal(result->outputs.items[index].part.folder, folder_text))
                return &result->outputs.items[index];
    }
    return NULL;
}

void reply_with_next_group(runs *self, call *asked, const run *shown, const step_output *only)
{
    const step_output *rows = output_in(shown, call_text(asked, "result"));
    if (!rows || (only && !text_equal(only->part.folder, rows->part.folder))) {
        refuse(asked, KIND_NOT_FOUND, "run %s does not have that result any more", shown->id);
        return;
    }
    field_set_flag(asked->body->head, "groups", true);
    message *answer = message_new("reply");
    reply_with_rows(self, asked, &answer, shown, rows);
}
