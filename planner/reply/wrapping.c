#include "planner/reply/wrapping.h"
#include "common/buffer.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/excerpt.h"
#include <ctype.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

const char *skip_opening_tags(const char *at)
{
    for (;;) {
        bool is_angled = at[0] == '<' && isalpha((unsigned char)at[1]);
        const char *end = is_angled ? at + strcspn(at, ">\n") : NULL;
        if (end && *end == '>')
            at = skip_space(end + 1);
        else if (text_starts_with(at, "[SQL]"))
            at = skip_space(at + strlen("[SQL]"));
        else
            return at;
    }
}

bool opens_closing_tag(const char *at)
{
    return (text_starts_with(at, "</") && isalpha((unsigned char)at[2])) ||
           text_starts_with(at, "[/SQL]");
}

const char *skip_call_opening(const char *at)
{
    const char *name = at + (*at == '[');
    const char *parenthesis = name + strspn(name, NAME_CHARACTERS);
    if (parenthesis == name || *parenthesis != '(')
        return at;
    const char *argument = skip_space(parenthesis + 1);
    const char *equals = skip_space(argument + strspn(argument, NAME_CHARACTERS));
    return *equals == '=' ? skip_space(equals + 1) : argument;
}

/* The query's own quotes come in pairs, so the mark that closes it is an odd one that ends a line.
 */
static const char *closing_mark(const char *start, const char *mark)
{
    size_t marks = 0;
    for (const char *at = start; (at = strstr(at, mark)); at += strlen(mark)) {
        const char *after = at + strlen(mark);
        after += strspn(after, ")];. \r");
        if (marks++ % 2 == 0 && (!*after || *after == '\n' || opens_closing_tag(after)))
            return at;
    }
    return NULL;
}

/* Appends what lies within the quotation that starts here, and returns its end, or else NULL. */
static const char *append_quotation(buffer *out, const char *at)
{
    static const char *const marks[][2] = {
        {"\"\"\"", "\"\"\""}, {"'''", "'''"}, {"\"", "\""}, {"'", "'"}, {"“", "”"}, {"«", "»"},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (!text_starts_with(at, marks[i][0]))
            continue;
        const char *start = at + strlen(marks[i][0]);
        const char *end = closing_mark(start, marks[i][1]);
        if (!end)
            return NULL;
        /* As a string of JSON, it may hold \n and \". */
        json_auto_t *string = json_loadb(at, (size_t)(end + 1 - at), JSON_DECODE_ANY, NULL);
        if (json_is_string(string))
            buffer_append_text(out, json_string_value(string));
        else
            buffer_append(out, start, (size_t)(end - start));
        return end + strlen(marks[i][1]);
    }
    return NULL;
}

char *unquote(const char *at)
{
    AUTO_BUFFER buffer text = {0};
    const char *rest = append_quotation(&text, at);
    /* As in Python, a long query may be written as one string on each line. */
    while (rest && *skip_space(rest) == *at) {
        buffer_append_char(&text, '\n');
        rest = append_quotation(&text, skip_space(rest));
    }
    return rest ? text_copy(buffer_text(&text)) : NULL;
}

json_t *tool_call_arguments(const json_t *object)
{
    static const char *const names[] = {"arguments", "parameters", "input", "args"};
    if (json_array_size(field(object, "tool_calls")) == 1)
        object = json_array_get(field(object, "tool_calls"), 0);
    if (json_is_object(field(object, "function")))
        object = field(object, "function");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        json_t *arguments = field(object, names[i]);
        if (json_is_string(arguments))
            return json_loads(json_string_value(arguments), 0, NULL);
        if (json_is_object(arguments))
            return json_incref(arguments);
    }
    return NULL;
}
