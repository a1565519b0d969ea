#include "client/workbook/sheet_cell.h"
#include "common/text.h"
#include "proto/meaning.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    DAY_S = 86400,
    UNIX_EPOCH_DAY = 25569,
    /* 1 March 1900. Excel takes 1900 for a leap year, so readers disagree on the days before. */
    FIRST_SOUND_DAY = 61,
    ESCAPE_SIZE = sizeof "_x0000_" - 1,
};
/* Excel keeps 15 digits, so a longer whole number, such as an id, would become another. */
static const double WHOLE_NUMBER_LIMIT = 1e15;
/* Nearer to the year 10000, Excel rounds a time up into it and shows only #####. */
static const double LAST_MOMENT = 2958466 - 0.5 / DAY_S;

static const sheet_cell misfit = {.kind = SHEET_MISFIT};

static sheet_cell fixed(double number, size_t decimals)
{
    if (!(fabs(number) < WHOLE_NUMBER_LIMIT))
        return misfit;
    return (sheet_cell){decimals > SHEET_DECIMALS_MAX ? SHEET_FLOAT : SHEET_FIXED, number,
                        decimals};
}

static sheet_cell decimal_of(const table *rows, size_t row, size_t column, const char *text)
{
    double number;
    if (!table_cell_number(rows, row, column, &number))
        return misfit;
    if (strpbrk(text, "eE"))
        return (sheet_cell){SHEET_FLOAT, number, 0};
    const char *point = strchr(text, '.');
    return fixed(number, point ? strlen(point + 1) : 0);
}

/* A zoned time is already written in its zone, so what follows the seconds is left out. */
static sheet_cell moment_of(const char *text, sheet_kind kind)
{
    struct tm parts = {0};
    const char *rest = strptime(text, kind == SHEET_DATE ? "%Y-%m-%d" : "%Y-%m-%dT%T", &parts);
    if (!rest || strchr(rest, ' ') || (*rest && kind == SHEET_DATE))
        return misfit;
    int day_of_month = parts.tm_mday;
    double seconds = (double)timegm(&parts) + (*rest == '.' ? strtod(rest, NULL) : 0);
    double days = UNIX_EPOCH_DAY + seconds / DAY_S;
    bool fits = parts.tm_mday == day_of_month && days >= FIRST_SOUND_DAY && days < LAST_MOMENT;
    return fits ? (sheet_cell){kind, days, 0} : misfit;
}

static sheet_cell text_of(const table *rows, size_t row, size_t column, const char *text)
{
    const char *meaning = table_column_meaning(rows, column);
    double amount;
    if (text_starts_with(meaning, MEANING_MONEY) && table_cell_amount(rows, row, column, &amount))
        return fixed(amount, strtoul(meaning + strlen(MEANING_MONEY), NULL, 10));
    column_type type = table_column_type(rows, column);
    if (type == COLUMN_DECIMAL)
        return decimal_of(rows, row, column, text);
    if (type == COLUMN_DATE)
        return moment_of(text, SHEET_DATE);
    if (type == COLUMN_TIMESTAMP || type == COLUMN_TIMESTAMPTZ)
        return moment_of(text, type == COLUMN_TIMESTAMP ? SHEET_TIME : SHEET_ZONED_TIME);
    return (sheet_cell){.kind = SHEET_TEXT};
}

sheet_cell sheet_cell_of(const table *rows, size_t row, size_t column)
{
    cell value = table_cell(rows, row, column);
    switch (value.kind) {
    case CELL_NULL:
        return (sheet_cell){.kind = SHEET_EMPTY};
    case CELL_BOOLEAN:
        return (sheet_cell){SHEET_BOOLEAN, (double)value.integer, 0};
    case CELL_INTEGER:
        return fixed((double)value.integer, 0);
    case CELL_FLOAT:
        return isfinite(value.real) ? (sheet_cell){SHEET_FLOAT, value.real, 0} : misfit;
    case CELL_TEXT:
        return text_of(rows, row, column, value.text);
    case CELL_BINARY:
        break;
    }
    return (sheet_cell){.kind = SHEET_TEXT};
}

static bool looks_escaped(const char *at, size_t left)
{
    return left >= ESCAPE_SIZE && at[0] == '_' && at[1] == 'x' && at[ESCAPE_SIZE - 1] == '_' &&
           strspn(at + 2, "0123456789abcdefABCDEF") == 4;
}

/* libxlsxwriter escapes the other control characters. */
bool sheet_append_text(buffer *out, const char *text, size_t size)
{
    size_t units = 0; /* of UTF-16, in which Excel counts */
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)text[i];
        units += ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
        if (byte == '\0' || looks_escaped(text + i, size - i)) {
            buffer_printf(out, "_x%04X_", byte);
        } else if (byte == 0xEF && text[i + 1] == '\xBF' && (unsigned char)text[i + 2] >= 0xBE) {
            /* XML has no U+FFFE or U+FFFF. */
            buffer_append_text(out, text[i + 2] == '\xBE' ? "_xFFFE_" : "_xFFFF_");
            i += 2;
        } else {
            buffer_append_char(out, text[i]);
        }
    }
    return units <= SHEET_TEXT_MAX;
}
