#include "courier/job.h"
#include "client/chart_code.h"
#include "client/connection.h"
#include "client/row_text.h"
#include "common/json.h"
#include "common/settings.h"
#include "common/text.h"
#include "courier/parcel.h"

#define CHART_FILE "chart.png"

typedef struct {
    task *task;
    const way *by;
    const json_t *links; /* the run's summary, with a token for its answer and each file */
    parcel parcel;
    row_text *writer;
    size_t next_file;
    size_t room; /* in bytes */
    transfer *sending;
} job;

/* `why` is NULL when it has arrived. */
static void finish(job *self, const failure *why, bool is_final)
{
    transfer_destroy(&self->sending);
    row_text_destroy(&self->writer);
    parcel *sent = &self->parcel;
    for (size_t i = 0; i < sent->files.count; i++) {
        free(sent->files.items[i].name);
        free(sent->files.items[i].media_type);
        bytes_release(&sent->files.items[i].content);
    }
    free(sent->files.items);
    json_decref(sent->run);
    buffer_release(&sent->rows);
    table_destroy(&sent->first_group);
    text_list_release(&sent->omissions);

    message *done = message_new("done");
    if (why)
        json_object_set_new(done->head, "error", failure_to_json(why));
    field_set_flag(done->head, "final", is_final);
    task_finish(&self->task, &done);
    free(self);
}

static void on_sent(void *context)
{
    job *self = context;
    failure why;
    bool is_final = false;
    bool has_arrived = self->by->judge(self->sending, &is_final, &why);
    finish(self, has_arrived ? NULL : &why, is_final);
}

static void send_parcel(job *self)
{
    failure why;
    self->sending = self->by->prepare(&self->parcel, &why);
    if (!self->sending || !transfer_run(self->sending, on_sent, self, &why))
        finish(self, &why, false);
}

static void omit(job *self, const char *what, const char *reason)
{
    *LIST_ADD(&self->parcel.omissions) = text_format("askq left out %s: %s.", what, reason);
}

static void omit_as_too_large(job *self, const char *what)
{
    AUTO_FREE char *reason =
        text_format("a delivery holds at most %" PRId64 " MiB", setting_integer("delivery_mb"));
    omit(self, what, reason);
}

static void add_file(job *self, const char *name, const char *media_type, bytes *content)
{
    *LIST_ADD(&self->parcel.files) =
        (parcel_file){text_copy(name), text_copy(media_type), bytes_retain(content)};
}

static void on_chart(task *doing, const message *reply, void *unused)
{
    (void)unused;
    job *self = task_data(doing);
    failure why;
    if (!reply_accepted(reply, &why))
        omit(self, "the chart", why.message);
    else if (message_part(reply, 0))
        add_file(self, CHART_FILE, "image/png", message_part(reply, 0));
    send_parcel(self);
}

static bool wants_chart(const parcel *sent)
{
    for (size_t i = 0; i < sent->files.count; i++)
        if (text_equal(sent->files.items[i].media_type, "image/png"))
            return false;
    return sent->first_group && field(field(sent->run, "answer"), "chart");
}

static void draw_chart(job *self)
{
    const parcel *sent = &self->parcel;
    AUTO_BUFFER buffer code = {0};
    failure why;
    if (!wants_chart(sent)) {
        send_parcel(self);
    } else if (chart_code_append(&code, sent->run, sent->first_group, CHART_FILE, &why)) {
        message *request = message_with("delivery.draw", json_pack("{ss}", "code", code.data));
        task_call(self->task, &request, on_chart, NULL);
    } else {
        omit(self, "the chart", why.message);
        send_parcel(self);
    }
}

/* Takes `fields`. */
static void read_link(job *self, const json_t *token, json_t *fields, task_reply_handler *handler)
{
    message *request = message_with("delivery.read", fields);
    field_set(request->head, "token", (json_t *)token);
    task_call(self->task, &request, handler, NULL);
}

/* False after ending the job. */
static bool was_read(job *self, const message *reply)
{
    failure why;
    if (reply_accepted(reply, &why))
        return true;
    finish(self, &why, failure_is(&why, KIND_NOT_FOUND));
    return false;
}

static void fetch_next_file(job *self);

static void on_file(task *doing, const message *reply, void *unused)
{
    (void)unused;
    job *self = task_data(doing);
    if (!was_read(self, reply))
        return;
    add_file(self, field_text_or(reply->head, "name", "file"),
             field_text_or(reply->head, "media_type", "application/octet-stream"),
             message_part(reply, 0));
    fetch_next_file(self);
}

static void fetch_next_file(job *self)
{
    const json_t *listed;
    while ((listed = json_array_get(field(self->links, "artifacts"), self->next_file++))) {
        size_t size = (size_t)field_integer(listed, "bytes", 0);
        if (size <= self->room) {
            self->room -= size;
            read_link(self, field(listed, "token"), json_object(), on_file);
            return;
        }
        omit_as_too_large(self, field_text_or(listed, "name", "a file"));
    }
    draw_chart(self);
}

static void go_on_from_rows(job *self)
{
    if (self->by->is_for_people)
        fetch_next_file(self);
    else
        send_parcel(self);
}

static const json_t *answer_token(const job *self)
{
    return field(field(self->links, "answer"), "export_token");
}

/* Rows go whole or not at all, so that nobody takes some of them for the answer. */
static void on_rows(task *doing, const message *reply, void *unused)
{
    (void)unused;
    job *self = task_data(doing);
    parcel *sent = &self->parcel;
    failure why;
    if (!was_read(self, reply))
        return;
    if (!row_text_feed(self->writer, reply, &why)) {
        finish(self, &why, false);
        return;
    }
    if (!sent->first_group)
        sent->first_group = table_open(message_part(reply, 0), &why);
    row_text_state state = ROW_TEXT_GOES_ON;
    while (state == ROW_TEXT_GOES_ON && sent->rows.size <= self->room)
        state = row_text_append(self->writer, &sent->rows);
    if (sent->rows.size > self->room) {
        buffer_release(&sent->rows);
        omit_as_too_large(self, self->by->is_for_people ? "the file of rows" : "the rows");
    } else if (state == ROW_TEXT_NEEDS_GROUP) {
        read_link(self, answer_token(self), json_copy(field(reply->head, "next")), on_rows);
        return;
    }
    self->room -= sent->rows.size;
    go_on_from_rows(self);
}

void job_start(task *started, void *unused)
{
    (void)unused;
    const json_t *fields = task_fields(started);
    if (!text_equal(task_kind(started), "deliver") || !json_is_object(field(fields, "record"))) {
        failure why;
        fail(&why, KIND_INVALID_REQUEST, "a courier cannot do this task");
        task_fail(&started, &why);
        return;
    }
    job *self = NEW(job);
    *self = (job){
        .task = started,
        .by = text_equal(field_text(fields, "by"), "email") ? &by_mail : &by_webhook,
        .links = field(fields, "links"),
        .parcel = {.id = field_text_or(fields, "delivery", ""),
                   .to = field_text_or(fields, "to", ""),
                   .secret = field_text_or(fields, "secret", ""),
                   .run = json_deep_copy(field(fields, "record"))},
        .room = (size_t)setting_integer("delivery_mb") << 20,
    };
    task_set_data(started, self);
    if (!answer_token(self)) {
        go_on_from_rows(self);
        return;
    }
    self->writer = self->by->is_for_people ? row_text_spreadsheet(DECIMAL_POINT)
                                           : row_text_run(self->parcel.run);
    read_link(self, answer_token(self), json_pack("{sb}", "groups", true), on_rows);
}

void job_cancel(task *cancelled, void *unused)
{
    (void)unused;
    job *self = task_data(cancelled);
    failure why;
    fail(&why, KIND_CANCELLED, "the delivery was cancelled");
    if (self->sending)
        transfer_cancel(self->sending);
    else
        finish(self, &why, false);
}
