#include "gateway/api/examples.h"
#include "client/notes.h"
#include "common/json.h"
#include "common/memory.h"
#include "gateway/api/input.h"
#include <stdlib.h>

enum { EXAMPLE_QUESTIONS_MAX = 6 };

/* NULL after failing the exchange. */
static json_t *notes_of(exchange *http, const message *reply)
{
    failure why;
    json_t *notes = notes_from_reply(reply, &why);
    if (!notes)
        exchange_fail(http, &why);
    return notes;
}

static void on_notes_for_questions(exchange *http, const message *reply)
{
    json_auto_t *notes = notes_of(http, reply);
    if (!notes)
        return;
    json_t *questions = field(notes, "questions");
    if (json_array_size(questions) == 0) {
        const json_t *examples = field(notes, "examples");
        for (size_t i = 0; i < EXAMPLE_QUESTIONS_MAX && i < json_array_size(examples); i++)
            json_array_append(questions, field(json_array_get(examples, i), "question"));
    }
    json_auto_t *body = json_pack("{sO}", "questions", questions);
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
    json_auto_t *notes = notes_of(http, reply);
    if (!notes)
        return;
    const saving *state = exchange_attached(http);
    json_auto_t *items = json_pack("[O]", state->example);
    notes_add(notes, "examples", items);
    message *request = notes_put_request(exchange_argument(http), reply, notes);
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

void examples_save(exchange *http)
{
    json_auto_t *example = input_object(http, (const char *[]){"question", "sql", "plan", NULL});
    if (!example)
        return;
    bool has_question = *field_text_or(example, "question", "") != '\0';
    bool has_sql = *field_text_or(example, "sql", "") != '\0';
    bool has_plan = json_is_array(field(field(example, "plan"), "blocks"));
    if (!has_question || has_sql == has_plan || json_object_size(example) != 2) {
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
