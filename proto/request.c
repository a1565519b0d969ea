#include "proto/request.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/pack.h"
#include "proto/params.h"
#include <stdlib.h>
#include <string.h>

enum {
    NAME_MAX_BYTES = 256,
    QUESTION_MAX_BYTES = 16 << 10,
    REQUEST_MAX_BYTES = 768 << 10,
    REQUEST_DEPTH_MAX = 10,
    TEMPERATURE_MAX = 2,
};

const char *const run_mode_names[] = {"fast", "accurate", "debug", NULL};

static const shape_field request_fields[] = {
    {"db", AS_TEXT(run_request, db), .max = NAME_MAX_BYTES},
    {"db_id", AS_TEXT(run_request, db_id), .max = NAME_MAX_BYTES},
    {"also", AS_TEXTS(run_request, also), .max = OTHER_SOURCES_MAX},
    {"question", AS_TEXT(run_request, question), .max = QUESTION_MAX_BYTES},
    {"sql", AS_TEXT(run_request, sql), .max = REQUEST_MAX_BYTES},
    {"plan", AS_OBJECT(run_request, plan)},
    {"evidence", AS_TEXT(run_request, evidence), .max = QUESTION_MAX_BYTES},
    {"mode", AS_CHOICE(run_request, mode, run_mode_names)},
    {"follow", AS_TEXT(run_request, follow), .max = NAME_MAX_BYTES},
    {"idempotency_key", AS_TEXT(run_request, idempotency_key), .max = NAME_MAX_BYTES},
    {"caption", AS_FLAG(run_request, caption), .fallback = true},
    {"plan_only", AS_FLAG(run_request, plan_only)},
    {"unlisted", AS_FLAG(run_request, unlisted)},
    {"candidates", AS_INTEGER(run_request, candidates), .min = 1},
    {"row_cap", AS_INTEGER(run_request, row_cap), .min = 1},
    {"timeout", AS_SECONDS(run_request, timeout)},
    {"deadline", AS_SECONDS(run_request, deadline)},
    {"options", AS_OBJECT(run_request, options)},
    {"params", AS_OBJECT(run_request, params)},
    {"webhook", AS_TEXT(run_request, webhook), .max = QUESTION_MAX_BYTES},
    {"saved", AS_TEXT(run_request, saved), .max = NAME_MAX_BYTES},
    {"saved_description", AS_TEXT(run_request, description), .max = QUESTION_MAX_BYTES},
    {"saved_schedule", AS_TEXT(run_request, schedule), .max = NAME_MAX_BYTES},
};
const shape run_request_shape = {SHAPE_OF(run_request, request_fields)};

const char *const style_option_names[] = {"cards", "mschema", "divide", "bare", "compact", NULL};
static const char *const retrieval_names[] = {"auto", "always", "never", NULL};
static const char *const vary_names[] = {"all", "temperature", NULL};

static const shape_field option_fields[] = {
    {"repairs", AS_INTEGER(request_options, repairs), .is_stored = true},
    {"repair_empty", AS_FLAG(request_options, repair_empty), .is_stored = true},
    {"critique", AS_FLAG(request_options, critique), .is_stored = true},
    {"mend", AS_FLAG(request_options, mend), .is_stored = true},
    {"doubts", AS_FLAG(request_options, doubts), .is_stored = true},
    {"probes", AS_INTEGER(request_options, probes), .is_stored = true},
    {"style", AS_CHOICE(request_options, style, style_option_names)},
    {"retrieval", AS_CHOICE(request_options, retrieval, retrieval_names)},
    {"vary", AS_CHOICE(request_options, vary, vary_names)},
    {"examples", AS_NUMBER(request_options, examples), .max = EXAMPLES_MAX},
    {"temperature", AS_NUMBER(request_options, temperature), .max = TEMPERATURE_MAX},
    {"bm25", AS_FLAG(request_options, bm25)},
    {"embeddings", AS_FLAG(request_options, embeddings)},
    {"key_hop", AS_FLAG(request_options, key_hop)},
    {"values", AS_FLAG(request_options, values)},
    {"samples", AS_FLAG(request_options, samples)},
    {"hints", AS_FLAG(request_options, hints)},
    {"python", AS_FLAG(request_options, python)},
    {"structured", AS_FLAG(request_options, structured)},
    {"skeleton", AS_FLAG(request_options, skeleton)},
};
const shape request_options_shape = {SHAPE_OF(request_options, option_fields)};

static bool is_one_of_type(const json_t *value, const json_t *example)
{
    return json_typeof(value) == json_typeof(example) ||
           (json_is_boolean(value) && json_is_boolean(example)) ||
           (json_is_integer(value) && json_is_real(example));
}

void request_options_apply(request_options *self, const json_t *given)
{
    if (json_object_size(given) == 0)
        return;
    json_auto_t *merged = shape_to_json(&request_options_shape, self);
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)given, name, value) {
        const json_t *usual = field(merged, name);
        if (!usual || is_one_of_type(value, usual))
            field_set(merged, name, value);
    }
    shape_decode(&request_options_shape, merged, self, (shape_rules){.lenient = true}, NULL);
}

static bool check_subject(const run_request *self, failure *why)
{
    if (!self->db)
        return fail(why, KIND_INVALID_REQUEST, "a request needs \"db\", the name of a database");
    if (!!self->question + !!self->sql + !!self->plan != 1)
        return fail(why, KIND_INVALID_REQUEST,
                    "a request needs exactly one of \"question\", \"sql\" and \"plan\"");
    if (self->sql && self->also.count > 0)
        return fail(why, KIND_INVALID_REQUEST,
                    "a query reads one database, so \"also\" goes with a question or a plan");
    const char *text = self->question ? self->question : self->sql;
    if (text && text[strspn(text, " \t\r\n")] == '\0')
        return fail(why, KIND_INVALID_REQUEST, "the %s is empty", self->sql ? "query" : "question");
    return true;
}

static bool mentions(const run_request *self, const char *name)
{
    size_t index;
    json_t *block;
    json_array_foreach (field(self->plan, "blocks"), index, block)
        if (param_is_mentioned(field_text_or(block, "sql", ""), name))
            return true;
    return self->sql && param_is_mentioned(self->sql, name);
}

/* A value that goes nowhere would leave its giver with the answer to another question. */
static bool check_params(const run_request *self, failure *why)
{
    if (self->question && json_object_size(self->params) > 0)
        return fail(why, KIND_INVALID_REQUEST, "\"params\" go with \"sql\" or \"plan\"");
    if (!params_check(self->params, why))
        return false;
    const char *name;
    json_t *unused;
    json_object_foreach (self->params, name, unused) {
        if (!mentions(self, name)) {
            fail(why, KIND_INVALID_REQUEST, "no query uses the parameter %s: write it as :%s", name,
                 name);
            return failure_explain(why, CAUSE_INVALID_FIELD, name);
        }
    }
    return true;
}

static bool check_size(const run_request *self, failure *why)
{
    if (!self->plan && !self->options && !self->params)
        return true;
    if (!pack_depth_within(self->plan, REQUEST_DEPTH_MAX - 1) ||
        !pack_depth_within(self->options, REQUEST_DEPTH_MAX - 1))
        return fail(why, KIND_INVALID_REQUEST, "a request is nested at most %d levels deep",
                    REQUEST_DEPTH_MAX);
    AUTO_BUFFER buffer packed = {0};
    shape_pack(&run_request_shape, self, &packed);
    if (packed.size > REQUEST_MAX_BYTES)
        return fail(why, KIND_INVALID_REQUEST, "the request is larger than the limit of %d bytes",
                    REQUEST_MAX_BYTES);
    return true;
}

bool request_decode(const json_t *from, run_request *out, json_t *warnings, failure *why)
{
    if (!json_is_object(from)) {
        shape_init(&run_request_shape, out);
        return fail(why, KIND_INVALID_REQUEST, "a request is a JSON object");
    }
    if (!shape_decode(&run_request_shape, from, out, (shape_rules){.warnings = warnings}, why)) {
        if (text_equal(why->name, "plan"))
            failure_reword(why, KIND_INVALID_PLAN, "%s", why->message);
        return false;
    }
    if (out->db)
        free(out->db_id);
    else
        out->db = out->db_id;
    out->db_id = NULL;
    if (!check_subject(out, why) || !check_params(out, why) || !check_size(out, why)) {
        shape_release(&run_request_shape, out);
        return false;
    }
    if (out->options) {
        request_options unused;
        shape_rules rules = {.lenient = true, .warnings = warnings, .noun = "option"};
        shape_decode(&request_options_shape, out->options, &unused, rules, NULL);
    }
    return true;
}

static bool has_field(const shape *of, const char *name)
{
    for (size_t i = 0; i < of->field_count; i++)
        if (text_equal(of->fields[i].name, name))
            return true;
    return false;
}

bool request_knows_field(const char *name)
{
    return has_field(&run_request_shape, name);
}

bool request_knows_option(const char *name)
{
    return has_field(&request_options_shape, name);
}

bool request_equal(const run_request *left, const run_request *right)
{
    json_auto_t *left_fields = shape_to_json(&run_request_shape, left);
    json_auto_t *right_fields = shape_to_json(&run_request_shape, right);
    return json_equal(left_fields, right_fields);
}
