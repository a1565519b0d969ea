/* What a client may ask for. */
#include "broker/run/run.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/pack.h"
#include <inttypes.h>
#include <string.h>

enum {
    QUESTION_MAX_BYTES = 16 << 10,
    REQUEST_MAX_BYTES = 768 << 10,
    REQUEST_DEPTH_MAX = 10,
    KEY_MAX_BYTES = 256,
};

typedef enum { TEXT, FLAG, COUNT, SECONDS, OBJECT } field_type;

typedef struct {
    const char *name;
    field_type type;
    size_t max_bytes;
} request_field;

static const request_field known_fields[] = {
    {"db", TEXT, KEY_MAX_BYTES},
    {"question", TEXT, QUESTION_MAX_BYTES},
    {"sql", TEXT, REQUEST_MAX_BYTES},
    {"plan", OBJECT, 0},
    {"evidence", TEXT, QUESTION_MAX_BYTES},
    {"mode", TEXT, KEY_MAX_BYTES},
    {"follow", TEXT, KEY_MAX_BYTES},
    {"idempotency_key", TEXT, KEY_MAX_BYTES},
    {"caption", FLAG, 0},
    {"plan_only", FLAG, 0},
    {"candidates", COUNT, 0},
    {"row_cap", COUNT, 0},
    {"timeout", SECONDS, 0},
    {"deadline", SECONDS, 0},
    {"options", OBJECT, 0},
};

/* What the value should have been, or NULL when it is fine. */
static const char *expectation(field_type type, const json_t *value)
{
    switch (type) {
    case TEXT:
        return json_is_string(value) &&
                       strlen(json_string_value(value)) == json_string_length(value)
                   ? NULL
                   : "text with no NUL in it";
    case FLAG:
        return json_is_boolean(value) ? NULL : "true or false";
    case COUNT:
        return json_integer_value(value) > 0 ? NULL : "a whole number, 1 or more";
    case SECONDS:
        return json_number_value(value) > 0 ? NULL : "a number of seconds above 0";
    case OBJECT:
        return json_is_object(value) ? NULL : "a JSON object";
    }
    return NULL;
}

static bool copy_field(json_t *to, const json_t *from, const request_field *known, failure *why)
{
    json_t *value = field(from, known->name);
    if (!value && text_equal(known->name, "db"))
        value = field(from, "db_id");
    if (!value)
        return true;
    const char *expected = expectation(known->type, value);
    if (expected)
        return fail(why, text_equal(known->name, "plan") ? KIND_INVALID_PLAN : KIND_INVALID_REQUEST,
                    "\"%s\" must be %s", known->name, expected);
    if (json_string_length(value) > known->max_bytes)
        return fail(why, KIND_INVALID_REQUEST, "\"%s\" is longer than the limit of %zu bytes",
                    known->name, known->max_bytes);
    field_set(to, known->name, value);
    return true;
}

static bool check_subject(const json_t *request, failure *why)
{
    if (!field(request, "db"))
        return fail(why, KIND_INVALID_REQUEST, "a request needs \"db\", the name of a database");
    int given = !!field(request, "question") + !!field(request, "sql") + !!field(request, "plan");
    if (given != 1)
        return fail(why, KIND_INVALID_REQUEST,
                    "a request needs exactly one of \"question\", \"sql\" and \"plan\"");
    const char *text = field_text_or(request, "question", field_text(request, "sql"));
    if (text && text[strspn(text, " \t\r\n")] == '\0')
        return fail(why, KIND_INVALID_REQUEST, "the %s is empty",
                    field(request, "sql") ? "query" : "question");
    return true;
}

static bool check_choices(const json_t *request, const broker_config *config, failure *why)
{
    static const char *const modes[] = {"fast", "accurate", "debug", NULL};
    if (!text_in(field_text_or(request, "mode", "fast"), modes))
        return fail(why, KIND_INVALID_REQUEST, "\"mode\" must be fast, accurate or debug");
    if (field_integer(request, "candidates", 1) > config->max_candidates)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a run has at most %" PRId64 " candidates (ASKQ_MAX_CANDIDATES)",
                    config->max_candidates);
    if (field_integer(field(request, "options"), "repairs", 0) > config->max_repairs)
        return fail(why, KIND_BUDGET_EXCEEDED,
                    "a run has at most %" PRId64 " repairs (ASKQ_MAX_REPAIRS)",
                    config->max_repairs);
    return true;
}

static bool check_size(const json_t *request, failure *why)
{
    if (!field(request, "plan") && !field(request, "options"))
        return true;
    if (!pack_depth_within(request, REQUEST_DEPTH_MAX))
        return fail(why, KIND_INVALID_REQUEST, "a request is nested at most %d levels deep",
                    REQUEST_DEPTH_MAX);
    AUTO_BYTES bytes *packed = pack_document(request);
    if (bytes_size(packed) > REQUEST_MAX_BYTES)
        return fail(why, KIND_INVALID_REQUEST, "the request is larger than the limit of %d bytes",
                    REQUEST_MAX_BYTES);
    return true;
}

json_t *run_request_check(const json_t *request, const broker_config *config, failure *why)
{
    if (!json_is_object(request)) {
        fail(why, KIND_INVALID_REQUEST, "a request is a JSON object");
        return NULL;
    }
    json_auto_t *checked = json_object();
    for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
        if (!copy_field(checked, request, &known_fields[i], why))
            return NULL;
    }
    if (!check_subject(checked, why) || !check_choices(checked, config, why) ||
        !check_size(checked, why))
        return NULL;
    return json_incref(checked);
}
