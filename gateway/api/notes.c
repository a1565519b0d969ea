#include "gateway/api/notes.h"
#include "client/knowledge/edit.h"
#include "client/knowledge/import.h"
#include "client/knowledge/kinds.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "gateway/api/input.h"
#include "gateway/documents.h"
#include <string.h>

enum { EXAMPLE_QUESTIONS_MAX = 6, SEGMENTS_BEFORE_KIND = 3 };

/* From /databases/NAME/notes/KIND/ID. NOTES_LISTS when there is no such kind. */
static note_list list_in_path(const exchange *http)
{
    const char *at = exchange_path(http);
    for (int i = 0; i < SEGMENTS_BEFORE_KIND; i++)
        at = strchr(at + 1, '/');
    AUTO_FREE char *name = text_copy_size(at + 1, strcspn(at + 1, "/"));
    return note_list_named(name);
}

static const char *id_in_path(const exchange *http)
{
    return strrchr(exchange_path(http), '/') + 1;
}

static void on_key_for_unknown_kind(exchange *http, const message *reply)
{
    (void)reply;
    AUTO_BUFFER buffer names = {0};
    for (note_list list = 0; list < NOTES_LISTS; list++)
        buffer_printf(&names, "%s%s", list > 0 ? ", " : "", note_list_name(list));
    exchange_respond(http, response_error(MHD_HTTP_NOT_FOUND, KIND_NOT_FOUND,
                                          "the kinds of note are %s", buffer_text(&names)));
}

/* False when the exchange is on its way to being refused: a wrong key first, as on every route. */
static bool names_a_kind(exchange *http)
{
    if (list_in_path(http) != NOTES_LISTS)
        return true;
    message *request = message_new("whoami");
    exchange_call(http, &request, on_key_for_unknown_kind);
    return false;
}

static void read_notes(exchange *http, reply_handler *on_notes)
{
    message *request = input_request(http, "notes.get", "name");
    exchange_call(http, &request, on_notes);
}

/* False after failing the exchange. */
static bool notes_of(exchange *http, const message *reply, source_notes *out)
{
    failure why;
    bool is_read = notes_from_reply(reply, out, &why);
    if (!is_read)
        exchange_fail(http, &why);
    return is_read;
}

static void add_listing(json_t *body, const source_notes *notes, note_list list)
{
    json_t *listed = json_array();
    size_t index;
    json_t *item;
    json_array_foreach (notes_items(notes, list), index, item)
        json_array_append_new(listed, note_with_id(list, item));
    json_object_set_new(body, note_list_name(list), listed);
}

static void on_notes_for_all(exchange *http, const message *reply)
{
    AUTO_NOTES source_notes notes = {0};
    if (!notes_of(http, reply, &notes))
        return;
    json_auto_t *body = json_pack("{sO?}", "descriptions", notes.descriptions);
    for (note_list list = 0; list < NOTES_LISTS; list++)
        add_listing(body, &notes, list);
    exchange_respond(http, response_json(MHD_HTTP_OK, body));
}

void notes_list_all(exchange *http)
{
    read_notes(http, on_notes_for_all);
}

static void on_notes_for_kind(exchange *http, const message *reply)
{
    AUTO_NOTES source_notes notes = {0};
    if (!notes_of(http, reply, &notes))
        return;
    json_auto_t *body = json_object();
    add_listing(body, &notes, list_in_path(http));
    exchange_respond(http, response_json(MHD_HTTP_OK, body));
}

void notes_list_kind(exchange *http)
{
    if (names_a_kind(http))
        read_notes(http, on_notes_for_kind);
}

static void on_notes_for_export(exchange *http, const message *reply)
{
    AUTO_NOTES source_notes notes = {0};
    if (!notes_of(http, reply, &notes))
        return;
    AUTO_BUFFER buffer text = {0};
    notes_export(&notes, &text);
    exchange_respond(http, response_buffer(MHD_HTTP_OK, MEDIA_JSON, &text));
}

void notes_send_export(exchange *http)
{
    read_notes(http, on_notes_for_export);
}

static void on_notes_for_questions(exchange *http, const message *reply)
{
    AUTO_NOTES source_notes notes = {0};
    if (!notes_of(http, reply, &notes))
        return;
    json_t *questions = json_array();
    for (size_t i = 0; i < notes.questions.count; i++)
        json_array_append_new(questions, json_string(notes.questions.items[i]));
    if (notes.questions.count == 0)
        for (size_t i = 0; i < EXAMPLE_QUESTIONS_MAX && i < notes.examples.count; i++)
            json_array_append_new(questions, json_string(notes.examples.items[i].question));
    json_auto_t *body = json_pack("{so}", "questions", questions);
    exchange_respond(http, response_json(MHD_HTTP_OK, body));
}

void notes_list_questions(exchange *http)
{
    read_notes(http, on_notes_for_questions);
}

typedef struct {
    note_edit *edit;
    unsigned status;
    json_t *echo; /* the response's body in place of the outcome, or NULL */
} editing;

static void editing_release(void *state)
{
    editing *self = state;
    note_edit_destroy(&self->edit);
    json_decref(self->echo);
    free(self);
}

static void refuse_to_replace(exchange *http, json_t *existing)
{
    json_auto_t *body = json_pack(
        "{so sO}", "error", notice_new(KIND_INVALID_REQUEST, "this would replace another note"),
        "existing", existing);
    exchange_respond(http, response_json(MHD_HTTP_CONFLICT, body));
}

static void finish_edit(exchange *http, const editing *state)
{
    failure why;
    json_auto_t *outcome = note_edit_outcome(state->edit, &why);
    if (!outcome && failure_is(&why, KIND_INVALID_SQL))
        failure_reword(&why, KIND_INVALID_REQUEST, "%s",
                       why.message); /* no run failed: the body is wrong */
    if (!outcome)
        exchange_fail(http, &why);
    else if (field(outcome, "existing"))
        refuse_to_replace(http, field(outcome, "existing"));
    else if (state->status == MHD_HTTP_NO_CONTENT)
        exchange_respond(http, response_empty(state->status));
    else if (state->echo || field(outcome, "note"))
        exchange_respond(
            http, response_json(state->status, state->echo ? state->echo : field(outcome, "note")));
    else
        exchange_respond(http, response_json(state->status, outcome));
}

static void step_edit(exchange *http, const message *reply)
{
    const editing *state = exchange_attached(http);
    message *request = note_edit_step(state->edit, reply);
    if (!request) {
        finish_edit(http, state);
        return;
    }
    input_copy_query(http, request, "tenant");
    exchange_try(http, &request, step_edit);
}

static void start_edit(exchange *http, edit_order order, unsigned status, json_t *echo)
{
    order.source = exchange_argument(http);
    order.keeps_existing = (order.action == EDIT_ADD || order.action == EDIT_CORRECT) &&
                           text_equal(exchange_query(http, "replace"), "false");
    editing *state = NEW(editing);
    *state = (editing){note_edit_new(order), status, json_incref(echo)};
    exchange_attach(http, state, editing_release);
    step_edit(http, NULL);
}

/* With the `id` that a listing gave it, so that a note can be sent back as it came. */
static json_t *record_in_body(exchange *http, note_list list)
{
    const char *known[NOTE_COLUMNS_MAX + 2] = {"id"};
    const note_column *columns = note_kind_of(list)->columns;
    for (size_t i = 0; columns[i].names[0]; i++)
        known[i + 1] = columns[i].names[0];
    return input_object(http, known);
}

static void save_one(exchange *http, edit_order order, unsigned status)
{
    if (!names_a_kind(http))
        return;
    order.list = list_in_path(http);
    json_auto_t *record = record_in_body(http, order.list);
    order.record = record;
    if (record)
        start_edit(http, order, status, NULL);
}

void notes_add_one(exchange *http)
{
    save_one(http, (edit_order){.action = EDIT_ADD}, MHD_HTTP_CREATED);
}

void notes_replace_one(exchange *http)
{
    save_one(http, (edit_order){.action = EDIT_REPLACE, .which = id_in_path(http)}, MHD_HTTP_OK);
}

void notes_remove_one(exchange *http)
{
    if (names_a_kind(http))
        start_edit(http,
                   (edit_order){.action = EDIT_REMOVE,
                                .list = list_in_path(http),
                                .which = id_in_path(http)},
                   MHD_HTTP_NO_CONTENT, NULL);
}

static void start_with_file(exchange *http, edit_order order)
{
    const buffer *body = exchange_body(http);
    size_t mark = document_mark_size(buffer_text(body), body->size);
    AUTO_BUFFER buffer content = {0};
    buffer_append(&content, buffer_text(body) + mark, body->size - mark);
    const char *type = exchange_header(http, "Content-Type");
    const char *name = exchange_query(http, "filename");
    order.content = &content;
    order.file_name = name                                         ? name
                      : type && text_starts_with(type, "text/csv") ? "body.csv"
                                                                   : "the body";
    order.db_id = exchange_query(http, "db_id");
    start_edit(http, order, MHD_HTTP_OK, NULL);
}

void notes_add_file(exchange *http)
{
    if (names_a_kind(http))
        start_with_file(http, (edit_order){.action = EDIT_ADD_FILE, .list = list_in_path(http)});
}

void notes_take_import(exchange *http)
{
    start_with_file(http, (edit_order){.action = EDIT_IMPORT});
}

void notes_list_misfits(exchange *http)
{
    start_edit(http, (edit_order){.action = EDIT_REVIEW}, MHD_HTTP_OK, NULL);
}

void notes_save_example(exchange *http)
{
    json_auto_t *example = input_object(http, (const char *[]){"question", "sql", "plan", NULL});
    if (!example)
        return;
    if (json_object_size(example) == 2)
        start_edit(http,
                   (edit_order){.action = EDIT_ADD, .list = NOTES_EXAMPLES, .record = example},
                   MHD_HTTP_CREATED, example);
    else
        exchange_respond(http,
                         response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                        "an example has a question, and its sql or its plan"));
}

void notes_correct_review(exchange *http)
{
    json_auto_t *correction = input_object(http, (const char *[]){"question", "sql", NULL});
    if (correction)
        start_edit(http,
                   (edit_order){.action = EDIT_CORRECT,
                                .list = NOTES_EXAMPLES,
                                .which = exchange_argument(http),
                                .record = correction},
                   MHD_HTTP_OK, NULL);
}
