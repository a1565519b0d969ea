#include "gateway/api/examples.h"
#include "client/notes.h"
#include "common/json.h"
#include "common/memory.h"
#include "gateway/api/input.h"
#include <stdlib.h>

enum { EXAMPLE_QUESTIONS_MAX = 6 };

/* False after failing the exchange. */
static bool notes_of(exchange *http, const message *reply, source_notes *out)
{
    failure why;
    bool is_read = notes_from_reply(reply, out, &why);
    if (!is_read)
        exchange_fail(http, &why);
    return is_read;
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

void examples_list_questions(exchange *http)
{
    message *request = input_request(http, "notes.get", "name");
    exchange_call(http, &request, on_notes_for_questions);
}

typedef struct {
    json_t *example;
    int attempts;
} saving;

static void saving_release(void *state)
{
    json_decref(((saving *)state)->example);
    free(state);
}

static void read_notes(exchange *http);

static void on_written(exchange *http, const message *reply)
{
    const saving *state = exchange_attached(http);
    failure why;
    if (reply_accepted(reply, &why))
        exchange_respond(http, response_json(MHD_HTTP_CREATED, state->example));
    else if (field_flag(reply->head, "conflict") && state->attempts < NOTES_ATTEMPTS_MAX)
        read_notes(http);
    else
        exchange_fail(http, &why);
}

static void on_notes_to_change(exchange *http, const message *reply)
{
    AUTO_NOTES source_notes notes = {0};
    if (!notes_of(http, reply, &notes))
        return;
    const saving *state = exchange_attached(http);
    json_auto_t *items = json_pack("[O]", state->example);
    notes_add(&notes, NOTES_EXAMPLES, items);
    message *request = notes_put_request(exchange_argument(http), reply, &notes);
    input_copy_query(http, request, "tenant");
    exchange_try(http, &request, on_written);
}

static void read_notes(exchange *http)
{
    saving *state = exchange_attached(http);
    state->attempts++;
    message *request = input_request(http, "notes.get", "name");
    exchange_call(http, &request, on_notes_to_change);
}

static bool is_whole(const json_t *body)
{
    note_example example;
    shape_decode(&note_example_shape, body, &example, (shape_rules){.lenient = true}, NULL);
    bool has_question = example.question && *example.question;
    bool has_sql = example.sql && *example.sql;
    bool has_plan = json_is_array(field(example.plan, "blocks"));
    shape_release(&note_example_shape, &example);
    return has_question && has_sql != has_plan && json_object_size(body) == 2;
}

void examples_save(exchange *http)
{
    json_auto_t *example = input_object(http, (const char *[]){"question", "sql", "plan", NULL});
    if (!example)
        return;
    if (!is_whole(example)) {
        exchange_respond(http,
                         response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                        "an example has a question, and its sql or its plan"));
        return;
    }
    saving *state = NEW(saving);
    state->example = json_incref(example);
    exchange_attach(http, state, saving_release);
    read_notes(http);
}
