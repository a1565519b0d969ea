#include "client/console/flag.h"
#include "client/console/usage.h"
#include "common/duration.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <errno.h>
#include <string.h>

static bool list_has(const char *list, const char *divider, const char *word)
{
    while (*list) {
        size_t size = strcspn(list, divider);
        if (size == strlen(word) && strncmp(list, word, size) == 0)
            return true;
        list += size + (list[size] != '\0');
    }
    return false;
}

bool flag_is_among(const char *names, const char *name)
{
    return list_has(names, " ", name);
}

static json_t *parse_integer(const char *text)
{
    char *end = NULL;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && errno == 0 ? json_integer(number) : NULL;
}

static json_t *parse_amount(const char *text)
{
    char *end;
    double amount = strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789.")] ? json_real(amount) : NULL;
}

static json_t *parse_duration(const char *text)
{
    double seconds;
    return duration_parse(text, &seconds) ? json_real(seconds) : NULL;
}

/* `earlier` is the value that the flag already has, if any. NULL when `text` does not fit. */
static json_t *parse_value(const flag *self, const char *text, json_t *earlier)
{
    switch (self->type) {
    case FLAG_SWITCH:
        return json_true();
    case FLAG_TEXT:
        return json_string(text);
    case FLAG_CHOICE:
        return list_has(self->value, "|", text) ? json_string(text) : NULL;
    case FLAG_LIST: {
        json_t *list = earlier ? json_incref(earlier) : json_array();
        json_array_append_new(list, json_text(text, strlen(text)));
        return list;
    }
    case FLAG_INTEGER:
        return parse_integer(text);
    case FLAG_LIMIT:
        return text_equal(text, "none") ? json_null() : parse_integer(text);
    case FLAG_AMOUNT:
        return parse_amount(text);
    case FLAG_DURATION:
        return parse_duration(text);
    }
    return NULL;
}

char *flag_key(const char *name)
{
    char *key = text_copy(name);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    return key;
}

bool flag_store(const flag *self, const char *text, json_t *values, failure *why)
{
    AUTO_FREE char *key = flag_key(self->name);
    json_t *value = parse_value(self, text, field(values, key));
    if (!value) {
        const char *wanted = self->type == FLAG_INTEGER ? "a whole number" : self->value;
        return fail(why, KIND_USAGE, "--%s takes %s, not \"%s\"", self->name, wanted, text);
    }
    json_object_set_new(values, key, value);
    return true;
}

static json_t *option_value(const char *text)
{
    if (text_in(text, NAMES("on", "off")))
        return json_boolean(text_equal(text, "on"));
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    return value ? value : json_string(text);
}

bool flag_store_option(const char *assignment, json_t *options, failure *why)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return fail(why, KIND_USAGE, "--option takes NAME=VALUE, not \"%s\"", assignment);
    json_object_setn_new(options, assignment, (size_t)(equals - assignment),
                         option_value(equals + 1));
    return true;
}
