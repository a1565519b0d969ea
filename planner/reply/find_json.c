#include "planner/reply/find_json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include <string.h>

enum { DEPTH_MAX = 24 };

/* Appends the escape whose second character is `escaped`. */
static void mend_escape(buffer *out, char escaped)
{
    if (strchr("\"\\/bfnrtu", escaped))
        buffer_printf(out, "\\%c", escaped);
    else if (strchr("_*'", escaped)) /* habits from Markdown and Python */
        buffer_append_char(out, escaped);
    else if (escaped == '\n')
        buffer_append_text(out, "\\n");
    else /* such as \d in a pattern */
        buffer_printf(out, "\\\\%c", escaped);
}

/* Appends the string that opens at `at` and returns its end, or NULL if it has none. */
static const char *mend_string(buffer *out, const char *at)
{
    buffer_append_char(out, *at++);
    for (; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            mend_escape(out, *++at);
        else if ((unsigned char)*at < ' ')
            buffer_printf(out, "\\u%04x", (unsigned)*at);
        else
            buffer_append_char(out, *at);
    buffer_append_char(out, '"');
    return *at ? at + 1 : NULL;
}

/* The same for an object. One nested past all reason has no end either. A last comma is dropped,
 * and a closing bracket of the wrong kind is put right, but none is ever added. */
static const char *mend_object(buffer *out, const char *at)
{
    char closers[DEPTH_MAX] = {0};
    size_t depth = 0;
    while (at && *at && depth < DEPTH_MAX) {
        if (*at == '"') {
            at = mend_string(out, at);
            continue;
        }
        char character = *at++;
        if (character == '{' || character == '[')
            closers[depth++] = character == '{' ? '}' : ']';
        else if (depth > 0 && (character == '}' || character == ']'))
            character = closers[--depth];
        if (character != ',' || !strchr("}]", *skip_space(at)))
            buffer_append_char(out, character);
        if (depth == 0)
            return at;
    }
    return NULL;
}

static bool mentions_key(const char *object, const char *const *keys)
{
    for (; *keys; keys++) {
        AUTO_FREE char *quoted = text_format("\"%s\"", *keys);
        if (strstr(object, quoted))
            return true;
    }
    return false;
}

/* An object straight after a quote is a literal in a query, such as '{"sql": 1}'::jsonb. */
static bool opens_object(const char *text, const char *at)
{
    return *skip_space(at + 1) == '"' && (at == text || at[-1] != '\'');
}

bool find_json(const char *text, const char *const *keys, json_t **found, failure *why)
{
    *found = NULL;
    AUTO_FREE char *last = NULL;
    for (const char *at = text; at && (at = strchr(at, '{'));) {
        if (*skip_space(at + 1) != '"') {
            at++;
            continue;
        }
        bool is_answer = opens_object(text, at);
        AUTO_BUFFER buffer object = {0};
        at = mend_object(&object, at);
        if (!is_answer || !mentions_key(buffer_text(&object), keys))
            continue;
        if (!at)
            return fail(why, KIND_INVALID_PLAN,
                        "The model's JSON does not end: a quote or a bracket is left open.");
        free(last);
        last = buffer_take(&object);
    }
    if (!last)
        return true;
    json_error_t error;
    *found = json_loads(last, 0, &error);
    return *found || fail(why, KIND_INVALID_PLAN, "The model's JSON is not valid: %s.", error.text);
}
