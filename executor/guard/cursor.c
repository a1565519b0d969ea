#include "executor/guard/cursor.h"
#include "common/buffer.h"
#include "executor/guard/text.h"
#include <ctype.h>
#include <string.h>
#include <utf8proc.h>

bool cursor_start(cursor *self, const char *query, size_t size, failure *why)
{
    *self = (cursor){.text = query, .size = size, .why = why};
    return query_text_check(query, size, why);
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

bool cursor_refuse(const cursor *self, failure_cause cause, size_t offset, const char *format, ...)
{
    AUTO_BUFFER buffer reason = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&reason, format, arguments);
    va_end(arguments);
    query_refuse(self->why, cause, "%s", buffer_text(&reason));
    return query_locate(self->text, (long)offset, self->why);
}

bool cursor_refuse_character(const cursor *self, const char *advice)
{
    utf8proc_int32_t code = 0;
    utf8proc_iterate((const utf8proc_uint8_t *)self->text + self->at,
                     (utf8proc_ssize_t)(self->size - self->at), &code);
    if (code > ' ' && code < 0x7f)
        return cursor_refuse(self, CAUSE_SYNTAX, self->at, "unexpected character %c; %s", code,
                             advice);
    return cursor_refuse(self, CAUSE_SYNTAX, self->at, "unexpected character U+%04X; %s",
                         (unsigned)code, advice);
}
