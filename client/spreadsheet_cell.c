#include "client/spreadsheet_cell.h"
#include <fnmatch.h>
#include <string.h>

/* Excel's limits: the digits of a number, and the length of a text inside a formula. */
enum { DIGITS_MAX = 15, FORMULA_TEXT_MAX = 255 };

#define DIGITS "0123456789"

char spreadsheet_separator(decimal_mark mark)
{
    return mark == DECIMAL_COMMA ? ';' : ',';
}

static void append_quoted(buffer *out, const char *text, size_t size)
{
    buffer_append_char(out, '"');
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            buffer_append_char(out, '"');
        buffer_append_char(out, text[i]);
    }
    buffer_append_char(out, '"');
}

static bool starts_formula(const char *text)
{
    const char *first = text + strspn(text, " ");
    return *first && strchr("=+-@'\t\r\n", *first);
}

/* A short whole number and an ISO date are read as what they are. */
static bool would_be_misread(const char *text, size_t size)
{
    if (strspn(text, DIGITS) == size)
        return size > DIGITS_MAX || (size > 1 && text[0] == '0');
    if (fnmatch("[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]*", text, 0) == 0)
        return false;
    return strpbrk(text, DIGITS) && strspn(text, DIGITS "+-/:.,()%$ eE") == size;
}

/* A NUL follows `text`. */
static void append_text(buffer *out, const char *text, size_t size)
{
    AUTO_BUFFER buffer guarded = {0};
    bool fits_formula = size <= FORMULA_TEXT_MAX && strcspn(text, "\r\n") == size;
    if (fits_formula && (starts_formula(text) || would_be_misread(text, size))) {
        buffer_append_char(&guarded, '=');
        append_quoted(&guarded, text, size);
    } else {
        buffer_append_text(&guarded, starts_formula(text) ? "'" : "");
        buffer_append(&guarded, text, size);
    }
    if (size == 0 || strcspn(buffer_text(&guarded), ",;\t\"\r\n") < guarded.size)
        append_quoted(out, buffer_text(&guarded), guarded.size);
    else
        buffer_append(out, guarded.data, guarded.size);
}

void spreadsheet_append_cell(buffer *out, cell value, column_type type, decimal_mark mark)
{
    if (value.kind == CELL_NULL)
        return;
    AUTO_BUFFER buffer text = {0};
    cell_append_text(&text, value);
    const char *written = buffer_text(&text);
    const char *digits = written + (*written == '-');
    bool is_number =
        value.kind == CELL_INTEGER || value.kind == CELL_FLOAT || type == COLUMN_DECIMAL;
    bool would_be_rounded = strlen(digits) > DIGITS_MAX && !digits[strspn(digits, DIGITS)];
    if (!is_number || would_be_rounded || !*digits || digits[strspn(digits, DIGITS ".e+-")]) {
        append_text(out, written, text.size);
        return;
    }
    char *point = strchr(text.data, '.');
    if (point && mark == DECIMAL_COMMA)
        *point = ',';
    buffer_append(out, text.data, text.size);
}
