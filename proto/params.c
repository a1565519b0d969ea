#include "proto/params.h"
#include "common/json.h"
#include "common/text.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (character & 0x80);
}

bool param_name_check(const char *name, failure *why)
{
    bool fits = *name && !isdigit((unsigned char)*name) && strlen(name) <= PARAM_NAME_MAX_BYTES;
    for (const char *at = name; fits && *at; at++)
        fits = is_name_character(*at);
    return fits || fail(why, KIND_INVALID_REQUEST,
                        "'%.80s' cannot name a parameter: use up to %d letters, digits and _, "
                        "with no digit first",
                        name, PARAM_NAME_MAX_BYTES);
}

bool param_is_date(const char *text)
{
    struct tm parts = {0};
    const char *end = text ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    if (!end || *end)
        return false;
    /* This carries 30 February over into March, which then reads differently. */
    (void)timegm(&parts);
    char again[32];
    return strftime(again, sizeof again, "%4Y-%m-%d", &parts) && text_equal(again, text);
}

static bool check_single(const char *name, const json_t *value, failure *why)
{
    if (json_is_string(value) && strlen(json_string_value(value)) != json_string_length(value))
        return fail(why, KIND_INVALID_REQUEST, "the parameter %s holds a NUL", name);
    bool is_date = json_object_size(value) == 1 && param_is_date(field_text(value, "date"));
    return is_date || !(json_is_object(value) || json_is_array(value)) ||
           fail(why, KIND_INVALID_REQUEST,
                "the parameter %s must be text, a number, true, false, null, a date such as "
                "{\"date\": \"2024-01-31\"}, or a list of those",
                name);
}

static bool check_value(const char *name, const json_t *value, failure *why)
{
    if (!json_is_array(value))
        return check_single(name, value, why);
    /* SQL has no empty list, and IN (NULL) in its place would make NOT IN wrong. */
    if (json_array_size(value) == 0 || json_array_size(value) > PARAM_LIST_MAX)
        return fail(why, KIND_INVALID_REQUEST, "the list %s must have 1 to %d values", name,
                    PARAM_LIST_MAX);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_single(name, json_array_get(value, i), why))
            return false;
    return true;
}

bool params_check(const json_t *params, failure *why)
{
    if (json_object_size(params) > PARAMS_MAX)
        return fail(why, KIND_INVALID_REQUEST, "a request has at most %d parameters", PARAMS_MAX);
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)params, name, value)
        if (!param_name_check(name, why) || !check_value(name, value, why))
            return failure_explain(why, CAUSE_INVALID_FIELD, name);
    return true;
}

bool param_cannot_follow(char before)
{
    return is_name_character(before) || before == ':' || before == ')' || before == ']';
}

bool param_is_mentioned(const char *query, const char *name)
{
    size_t size = strlen(name);
    for (const char *at = query; (at = strchr(at, ':')); at++)
        if ((at == query || !param_cannot_follow(at[-1])) && strncmp(at + 1, name, size) == 0 &&
            !is_name_character(at[size + 1]))
            return true;
    return false;
}

static bound_value bound_from(const json_t *value)
{
    if (json_is_object(value))
        return (bound_value){BOUND_DATE, text_copy(field_text(value, "date")), 0};
    if (json_is_string(value))
        return (bound_value){BOUND_TEXT, text_copy(json_string_value(value)), 0};
    if (json_is_null(value))
        return (bound_value){BOUND_NULL, NULL, 0};
    buffer text = {0};
    json_append(&text, value);
    if (json_is_boolean(value))
        return (bound_value){BOUND_BOOLEAN, buffer_take(&text), json_is_true(value)};
    return (bound_value){json_is_real(value) ? BOUND_DECIMAL : BOUND_INTEGER, buffer_take(&text),
                         json_integer_value(value)};
}

void bound_values_add(bound_values *self, const json_t *value)
{
    *LIST_ADD(self) = bound_from(value);
}

void bound_values_release(bound_values *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].text);
    free(self->items);
    *self = (bound_values){0};
}
