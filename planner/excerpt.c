#include "planner/excerpt.h"
#include "common/text_cut.h"
#include <ctype.h>
#include <string.h>

void excerpt_append(buffer *out, const char *text, size_t max_bytes)
{
    size_t size = text_cut_size(text, max_bytes);
    buffer_append(out, text, size);
    if (text[size])
        buffer_append_text(out, "...");
}

static bool is_control(char character)
{
    return iscntrl((unsigned char)character);
}

void excerpt_append_line(buffer *out, const char *text, size_t max_bytes)
{
    AUTO_BUFFER buffer cut = {0};
    excerpt_append(&cut, skip_space(text), max_bytes);
    bool owes_space = false;
    for (size_t i = 0; i < cut.size; i++) {
        if (cut.data[i] == ' ' || is_control(cut.data[i])) {
            owes_space = true;
            continue;
        }
        if (owes_space)
            buffer_append_char(out, ' ');
        buffer_append_char(out, cut.data[i]);
        owes_space = false;
    }
}

void excerpt_append_literal(buffer *out, const char *text, char quote, size_t max_bytes)
{
    AUTO_BUFFER buffer cut = {0};
    excerpt_append(&cut, text, max_bytes);
    buffer_append_char(out, quote);
    for (size_t i = 0; i < cut.size; i++) {
        char character = cut.data[i];
        if (quote == '"' && (character == '"' || character == '\\'))
            buffer_append_char(out, '\\');
        else if (character == quote)
            buffer_append_char(out, quote);
        buffer_append(out, is_control(character) ? " " : &character, 1);
    }
    buffer_append_char(out, quote);
}

bool contains_any(const char *text, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (strcasestr(text, *phrases))
            return true;
    return false;
}

const char *skip_space(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

const char *or_empty(const char *text)
{
    return text ? text : "";
}
