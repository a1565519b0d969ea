#include "sql/edit.h"
#include "common/text.h"
#include <stdlib.h>

bool sql_replace(sql_edits *self, sql_span span, const char *format, ...)
{
    for (size_t i = 0; i < self->count; i++)
        if (span.start < self->items[i].span.end && self->items[i].span.start < span.end)
            return false;
    buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);

    /* They are kept in the order of the text. */
    sql_edit *place = LIST_ADD(self);
    for (; place > self->items &&
           (place[-1].span.start > span.start || place[-1].span.end > span.end);
         place--)
        place[0] = place[-1];
    *place = (sql_edit){span, buffer_take(&text)};
    return true;
}

char *sql_edits_apply(const sql_edits *self, const char *text)
{
    buffer out = {0};
    size_t copied = 0;
    for (size_t i = 0; i < self->count; i++) {
        buffer_append(&out, text + copied, self->items[i].span.start - copied);
        buffer_append_text(&out, self->items[i].text);
        copied = self->items[i].span.end;
    }
    buffer_append_text(&out, text + copied);
    return buffer_take(&out);
}

void sql_edits_release(sql_edits *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].text);
    free(self->items);
    *self = (sql_edits){0};
}

char *sql_quote(const char *text, char quote)
{
    buffer out = {0};
    buffer_append_char(&out, quote);
    for (; *text; text++) {
        if (*text == quote)
            buffer_append_char(&out, quote);
        buffer_append_char(&out, *text);
    }
    buffer_append_char(&out, quote);
    return buffer_take(&out);
}
