/* askq review. */
#include "client/reviews.h"
#include "client/cli/commands.h"
#include "client/cli/show/grid.h"
#include "client/console/terminal.h"
#include "client/knowledge/edit.h"
#include "common/file.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/review.h"

bool command_review_add(invocation *call)
{
    json_t *fields = invocation_fields(call, "run", NO_NAMES);
    field_set_text(fields, "comment", call->arguments[1]);
    AUTO_MESSAGE message *reply = invocation_request(call, "review.add", fields);
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        say(stdout, STYLE_PLAIN, "Reported for review, as %s.\n",
            field_text_or(field(reply->head, "review"), "id", ""));
    return reply != NULL;
}

bool command_review_list(invocation *call)
{
    const char *state = field_flag(call->flags, "all") ? NULL : "open";
    json_auto_t *reviews =
        invocation_broker(call)
            ? reviews_read(call->broker, field_text(call->flags, "db"), state, &call->why)
            : NULL;
    if (!reviews)
        return false;
    json_auto_t *listing = json_pack("{sO}", "reviews", reviews);
    if (call->json)
        print_json(listing);
    else if (json_array_size(reviews) == 0)
        say(stderr, STYLE_PLAIN, "Nothing waits for review.\n");
    else
        print_records(reviews, NAMES("id", "state", "db", "user", "question", "comment"));
    return true;
}

static void print_field(const char *label, const char *text)
{
    if (!text)
        return;
    say(stdout, STYLE_DIM, "%-12s", label);
    say(stdout, STYLE_PLAIN, "%s\n", text);
}

static void print_review(const json_t *review)
{
    print_field("Database", field_text(review, "db"));
    print_field("Run", field_text(review, "run"));
    size_t index;
    json_t *earlier;
    json_array_foreach (field(review, "earlier"), index, earlier)
        print_field("After", json_string_value(earlier));
    print_field("Question", field_text(review, "question"));
    print_field("Query", field_text(review, "sql"));
    print_field("Then", field_flag(review, "has_python") ? "Python; see the run" : NULL);
    print_field("Reporter", field_text(review, "user"));
    print_field("Comment", field_text(review, "comment"));
    print_field("State", field_text(review, "state"));
    print_field("Saved as", field_text(field(review, "correction"), "question"));
    print_field("Correction", field_text(field(review, "correction"), "sql"));
}

bool command_review_show(invocation *call)
{
    AUTO_MESSAGE message *reply =
        invocation_request(call, "review.get", invocation_fields(call, "name", NO_NAMES));
    if (reply && call->json)
        print_reply(reply);
    else if (reply)
        print_review(field(reply->head, "review"));
    return reply != NULL;
}

bool command_review_correct(invocation *call)
{
    AUTO_BUFFER buffer query = {0};
    if (!text_equal(call->arguments[1], "-"))
        buffer_append_text(&query, call->arguments[1]);
    else if (!file_read_text("-", REVIEW_SQL_MAX_BYTES, &query, &call->why))
        return false;
    json_auto_t *record = json_object();
    field_set_text(record, "sql", buffer_text(&query));
    field_set_text(record, "question", call->arguments[2]);
    edit_order order = {.action = EDIT_CORRECT,
                        .list = NOTES_EXAMPLES,
                        .which = call->arguments[0],
                        .record = record};
    json_auto_t *outcome =
        invocation_broker(call) ? note_edit_run(call->broker, order, &call->why) : NULL;
    if (outcome && call->json)
        print_json(outcome);
    else if (outcome)
        say(stdout, STYLE_PLAIN,
            "Saved as a verified example%s, and as a question for `askq eval run --reviewed`.\n",
            field_integer(outcome, "replaced", 0) > 0 ? " in place of another" : "");
    return outcome != NULL;
}

bool command_review_remove(invocation *call)
{
    return invocation_change(call, "review.remove", invocation_fields(call, "name", NO_NAMES),
                             "Removed");
}
