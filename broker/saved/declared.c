#include "broker/saved/declared.h"
#include "broker/calendar/date_words.h"
#include "common/json.h"
#include "common/text.h"
#include "proto/params.h"
#include <ctype.h>
#include <float.h>
#include <string.h>

static const char *const type_names[] = {"text", "number", "date", "list", "numbers", NULL};

static const shape_field param_fields[] = {
    {"name", AS_TEXT(declared_param, name), .required = true},
    {"type", AS_CHOICE(declared_param, type, type_names), .required = true},
    {"default", AS_JSON(declared_param, fallback)},
    {"optional", AS_FLAG(declared_param, optional)},
};
const shape declared_param_shape = {SHAPE_OF(declared_param, param_fields)};

/* Each of the readers gives a new value, or NULL. */

static json_t *read_text(json_t *given)
{
    return json_is_string(given) ? json_incref(given) : NULL;
}

static size_t significant_digits(const char *number)
{
    size_t count = 0;
    size_t seen = 0;
    for (const char *at = number + strspn(number, " -0."); *at && !strchr("eE", *at); at++) {
        seen += isdigit((unsigned char)*at) != 0;
        count = *at >= '1' && *at <= '9' ? seen : count;
    }
    return count;
}

/* A fraction travels as a double, so one that a double would round is refused. */
static json_t *read_number(json_t *given)
{
    if (!json_is_string(given))
        return json_is_number(given) ? json_incref(given) : NULL;
    const char *text = json_string_value(given);
    json_auto_t *number = json_loadb(text, json_string_length(given), JSON_DECODE_ANY, NULL);
    bool is_exact =
        json_is_integer(number) || (json_is_real(number) && significant_digits(text) <= DBL_DIG);
    return is_exact ? json_incref(number) : NULL;
}

static json_t *read_date(const json_t *given, int64_t local)
{
    const char *words =
        json_is_object(given) ? field_text(given, "date") : json_string_value(given);
    iso_date day;
    return words && date_from_words(words, local, &day) ? json_pack("{ss}", "date", day.text)
                                                        : NULL;
}

#define BLANKS " \t\r\n"
#define SEPARATORS ",\r\n"

/* A list may come from a file, with a value on each line. */
static json_t *split_list(const char *text)
{
    if (text[strspn(text, BLANKS)] == '[')
        return json_loads(text, 0, NULL);
    json_t *items = json_array();
    for (const char *at = text; *(at += strspn(at, SEPARATORS BLANKS));
         at += strcspn(at, SEPARATORS)) {
        size_t size = strcspn(at, SEPARATORS);
        while (strchr(BLANKS, at[size - 1]))
            size--;
        json_array_append_new(items, json_text(at, size));
    }
    return items;
}

static json_t *read_list(json_t *given, json_t *(*read_item)(json_t *))
{
    json_auto_t *items =
        json_is_string(given) ? split_list(json_string_value(given)) : json_incref(given);
    if (json_is_number(given))
        items = json_pack("[o]", items);
    json_auto_t *values = json_array();
    for (size_t i = 0; i < json_array_size(items); i++)
        if (json_array_append_new(values, read_item(json_array_get(items, i))) != 0)
            return NULL;
    return json_array_size(values) > 0 ? json_incref(values) : NULL;
}

static json_t *read_text_or_number(json_t *given)
{
    return json_is_number(given) ? json_incref(given) : read_text(given);
}

static json_t *read_value(declared_type type, json_t *given, int64_t local)
{
    switch (type) {
    case TYPE_TEXT:
        return read_text(given);
    case TYPE_NUMBER:
        return read_number(given);
    case TYPE_DATE:
        return read_date(given, local);
    case TYPE_LIST:
        return read_list(given, read_text_or_number);
    case TYPE_NUMBERS:
        break;
    }
    return read_list(given, read_number);
}

static bool add_value(json_t *values, const declared_param *param, json_t *given, int64_t local,
                      failure *why)
{
    static const char *const expected[] = {
        [TYPE_TEXT] = "text",
        [TYPE_NUMBER] = "a number such as 12 or 19.99, with at most 15 digits in a fraction",
        [TYPE_DATE] = "a date such as 2024-01-31, yesterday, 30 days ago or last month",
        [TYPE_LIST] = "one text or more, with commas between them or as a JSON list",
        [TYPE_NUMBERS] = "one number or more, with commas between them or as a JSON list",
    };
    json_t *value = given ? read_value(param->type, given, local) : NULL;
    if (value || (!given && param->optional))
        return json_object_set_new(values, param->name, value ? value : json_null()) == 0;
    fail(why, KIND_INVALID_REQUEST, "the parameter %s %s %s", param->name,
         given ? "must be" : "needs a value:", expected[param->type]);
    return failure_explain(why, CAUSE_INVALID_FIELD, param->name);
}

static const declared_param *find(const declared_params *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++)
        if (text_equal(self->items[i].name, name))
            return &self->items[i];
    return NULL;
}

static bool check_all_known(const declared_params *self, const json_t *given, failure *why)
{
    const char *name;
    json_t *unused;
    json_object_foreach ((json_t *)given, name, unused) {
        if (find(self, name))
            continue;
        AUTO_BUFFER buffer known = {0};
        for (size_t i = 0; i < self->count; i++)
            buffer_printf(&known, "%s%s", i > 0 ? ", " : "", self->items[i].name);
        fail(why, KIND_INVALID_REQUEST, "this question has no parameter %.80s; it has %s", name,
             known.size ? known.data : "none");
        return failure_explain(why, CAUSE_UNKNOWN_FIELD, name);
    }
    return true;
}

json_t *declared_values(const declared_params *self, const json_t *given, int64_t local,
                        failure *why)
{
    if (given && !json_is_object(given)) {
        fail(why, KIND_INVALID_REQUEST, "\"params\" must be an object of names and values");
        return NULL;
    }
    if (!check_all_known(self, given, why))
        return NULL;
    json_auto_t *values = json_object();
    for (size_t i = 0; i < self->count; i++) {
        const declared_param *param = &self->items[i];
        json_t *value = field(given, param->name);
        bool is_cleared = param->optional && json_is_null(json_object_get(given, param->name));
        if (!add_value(values, param, value || is_cleared ? value : param->fallback, local, why))
            return NULL;
    }
    return params_check(values, why) ? json_incref(values) : NULL;
}

bool declared_check(const declared_params *self, int64_t local, failure *why)
{
    json_auto_t *fallbacks = json_object();
    for (size_t i = 0; i < self->count; i++) {
        const declared_param *param = &self->items[i];
        if (!param_name_check(param->name, why))
            return false;
        if (find(self, param->name) != param)
            return fail(why, KIND_INVALID_REQUEST, "two parameters are named %s", param->name);
        if (param->fallback && !add_value(fallbacks, param, param->fallback, local, why))
            return false;
    }
    return params_check(fallbacks, why);
}

json_t *declared_samples(const declared_params *self, int64_t local)
{
    json_t *values = json_object();
    for (size_t i = 0; i < self->count; i++) {
        const declared_param *param = &self->items[i];
        json_auto_t *sample = json_string(param->type == TYPE_DATE ? "today" : "1");
        failure why;
        add_value(values, param, param->fallback ? param->fallback : sample, local, &why);
    }
    return values;
}
