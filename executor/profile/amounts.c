#include "executor/profile/amounts.h"
#include "common/name_words.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

enum { NUMERIC_PERCENT_MIN = 90, GROUP_DIGITS = 3, AMOUNT_MAX_BYTES = 40 };

typedef enum { NO_NUMBER, WHOLE, FRACTIONAL, DECORATED } number_kind;

static const char digits[] = "0123456789";

/* Passes over signs, brackets, spaces and units, and notes whether a cast would trip on any. */
static const char *skip_decoration(const char *at, bool *is_decorated)
{
    static const char *const marks[] = {
        "US$", "R$",  "A$",  "C$",  "$",   "€",   "£",   "¥",   "₹",   "₽",
        "₩",   "%",   "(",   ")",   "USD", "EUR", "GBP", "JPY", "CHF", "CAD",
        "AUD", "INR", "CNY", "BRL", "RUB", "SEK", "PLN", "kr",  "zł",  "\u00A0",
    };
    for (size_t i = 0; i < COUNT_OF(marks);) {
        at += strspn(at, " +-");
        if (!text_starts_with(at, marks[i])) {
            i++;
            continue;
        }
        at += strlen(marks[i]);
        *is_decorated = true;
        i = 0;
    }
    return at;
}

/* Passes over the thousands of 1,234,567 or 1.234,56. A lone .234 is a fraction. */
static const char *skip_groups(const char *at)
{
    static const char *const separators[] = {",", " ", "'", "\u00A0", "\u202F", "."};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t size = strlen(separators[i]);
        const char *end = at;
        while (text_starts_with(end, separators[i]) && strspn(end + size, digits) == GROUP_DIGITS)
            end += size + GROUP_DIGITS;
        bool is_fraction = *at == '.' && end == at + 1 + GROUP_DIGITS && *end != ',';
        if (end > at && !is_fraction)
            return end;
    }
    return at;
}

static number_kind kind_of(const char *text)
{
    bool is_decorated = false;
    const char *start = skip_decoration(text, &is_decorated);
    size_t leading = strspn(start, digits);
    if (leading == 0 || (leading > 1 && *start == '0'))
        return NO_NUMBER;
    const char *at = leading <= GROUP_DIGITS ? skip_groups(start + leading) : start + leading;
    is_decorated |= at > start + leading;
    bool has_fraction = (*at == '.' || *at == ',') && isdigit((unsigned char)at[1]);
    is_decorated |= has_fraction && *at == ',';
    if (has_fraction)
        at += 1 + strspn(at + 1, digits);
    if (*skip_decoration(at, &is_decorated))
        return NO_NUMBER;
    if (is_decorated)
        return DECORATED;
    return has_fraction ? FRACTIONAL : WHOLE;
}

/* The look of a value, with none of its digits. */
static char *layout_of(const char *text)
{
    char *layout = text_copy(text);
    size_t count = 0;
    for (char *at = layout; *at; at++)
        if (isdigit((unsigned char)*at))
            *at = digits[++count % 10];
    return layout;
}

static bool is_named_as_code(const catalog_column *column)
{
    AUTO_FREE char *words = name_words(column->name);
    return name_holds(words, PHRASES("phone", "zip", "postal", "code", "version", "mobile")) ||
           name_ends(words, PHRASES("id", "key", "no", "nr", "number", "ref", "sku", "fax", "ip"));
}

bool amounts_describe(catalog_column *column, sample_values values)
{
    if (!values.is_text || is_named_as_code(column))
        return false;
    size_t counts[DECORATED + 1] = {0};
    size_t others_max = values.count * (100 - NUMERIC_PERCENT_MIN) / 100;
    const sample_value *fullest = NULL;
    bool lengths_differ = false;
    for (size_t i = 0; i < values.count && counts[NO_NUMBER] <= others_max; i++) {
        const sample_value *value = &values.items[i];
        if (value->kind != CELL_TEXT ||
            text_in(value->text, PHRASES("", " ", "-", "N/A", "n/a", "NULL", "null")))
            continue;
        number_kind kind = value->size <= AMOUNT_MAX_BYTES ? kind_of(value->text) : NO_NUMBER;
        counts[kind]++;
        lengths_differ |= value->size != values.items[0].size;
        if (kind == DECORATED && (!fullest || value->size > fullest->size))
            fullest = value;
    }
    size_t numbers = counts[WHOLE] + counts[FRACTIONAL] + counts[DECORATED];
    /* Whole numbers of one length, such as years or codes, compare rightly as text. */
    if (counts[NO_NUMBER] > others_max || numbers <= counts[NO_NUMBER] ||
        (numbers == counts[WHOLE] && !lengths_differ))
        return false;
    column->form = fullest ? STORED_AMOUNT_AS_TEXT : STORED_NUMBER_AS_TEXT;
    column->layout = fullest ? layout_of(fullest->text) : NULL;
    return true;
}
