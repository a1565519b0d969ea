#include "executor/guard/cursor.h"
#include "common/text.h"
#include "executor/source/call.h"
#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

bool cursor_start(cursor *self, const char *query, size_t size, failure *why)
{
    *self = (cursor){.text = query, .size = size, .why = why};
    if (size > QUERY_MAX_BYTES)
        return fail(why, KIND_INVALID_SQL, "the query is longer than the limit of %d bytes",
                    QUERY_MAX_BYTES);
    if (memchr(query, '\0', size) || !text_is_utf8(query, size))
        return fail(why, KIND_INVALID_SQL, "the query must be UTF-8 text with no NUL");
    return true;
}

char cursor_peek(const cursor *self, size_t ahead)
{
    if (self->at + ahead >= self->size)
        return '\0';
    return self->text[self->at + ahead];
}

bool cursor_peek_in(const cursor *self, size_t ahead, const char *set)
{
    char next = cursor_peek(self, ahead);
    return next != '\0' && strchr(set, next);
}

bool cursor_sees(const cursor *self, const char *text)
{
    for (size_t i = 0; text[i]; i++)
        if (cursor_peek(self, i) != text[i])
            return false;
    return true;
}

bool cursor_take(cursor *self, const char *text)
{
    if (!cursor_sees(self, text))
        return false;
    self->at += strlen(text);
    return true;
}

size_t cursor_take_word(cursor *self)
{
    size_t start = self->at;
    while (isalnum((unsigned char)cursor_peek(self, 0)) || cursor_peek(self, 0) == '_')
        self->at++;
    return self->at - start;
}

bool cursor_refuse(const cursor *self, size_t offset, const char *format, ...)
{
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < offset; i++) {
        if (self->text[i] == '\n') {
            line++;
            column = 1;
        } else if ((self->text[i] & 0xc0) != 0x80) {
            column++;
        }
    }
    AUTO_BUFFER buffer reason = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&reason, format, arguments);
    va_end(arguments);
    return fail(self->why, KIND_INVALID_SQL, "%s (line %zu, column %zu)", buffer_text(&reason),
                line, column);
}

bool cursor_refuse_character(const cursor *self, const char *advice)
{
    utf8proc_int32_t code = 0;
    utf8proc_iterate((const utf8proc_uint8_t *)self->text + self->at,
                     (utf8proc_ssize_t)(self->size - self->at), &code);
    if (code > ' ' && code < 0x7f)
        return cursor_refuse(self, self->at, "unexpected character %c; %s", code, advice);
    return cursor_refuse(self, self->at, "unexpected character U+%04X; %s", (unsigned)code, advice);
}
