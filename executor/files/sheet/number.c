#include "executor/files/sheet/number.h"
#include <math.h>
#include <stdlib.h>

enum { GROUP_DIGITS = 3, PHONE_DIGITS_MIN = 8, UNIT_LETTERS_MAX = 5 };

#define SPACES " ", "\u00a0", "\u202f", "\u2009"

static const char *const spaces[] = {SPACES, NULL};
static const char *const minuses[] = {"-", "\u2212", NULL};
static const char *const currencies[] = {"$", "€", "£", "¥", "₹", "₽", "₩", "R$", "US$", NULL};
/* Any letters may follow a number as its unit, but most that lead one make it a code: INV 12. */
static const char *const currency_codes[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "CAD", "AUD",
                                             "INR", "SEK", "NOK", "DKK", "PLN", "BRL", "MXN", NULL};
static const char *const symbols[] = {"%", "°C", "°F", "zł", "Kč", NULL};
static const char *const infinities[] = {"inf", "infinity", NULL};
static const char *const separators[MARK_COUNT][8] = {
    [MARK_POINT] = {",", "'", "\u2019", SPACES, NULL},
    [MARK_COMMA] = {".", "'", "\u2019", SPACES, NULL},
};

typedef struct {
    span rest;
    written_number *out;
    size_t size; /* of out->plain, which starts with room for a sign */
    int signs;
    bool is_negative;
    bool has_plus;
} reader;

static void put(reader *self, char character)
{
    self->out->plain[self->size++] = character;
}

static int take_digits(reader *self)
{
    int count = 0;
    for (; span_at_digit(self->rest); count++) {
        put(self, *self->rest.text);
        self->out->value = self->out->value * 10 + (*self->rest.text - '0');
        span_skip(&self->rest, 1);
    }
    return count;
}

static void take_sign(reader *self)
{
    bool is_minus = span_take_any(&self->rest, minuses);
    bool is_plus = !is_minus && span_take(&self->rest, "+");
    self->signs += is_minus || is_plus;
    self->is_negative |= is_minus;
    self->has_plus |= is_plus;
}

static const char *take_currency(span *rest)
{
    span after = *rest;
    const char *code = span_take_any(&after, currency_codes);
    if (!code || !span_take_any(&after, spaces))
        return span_take_any(rest, currencies);
    *rest = after;
    return code;
}

static void take_prefix(reader *self)
{
    take_sign(self);
    const char *currency = take_currency(&self->rest);
    if (!currency)
        return;
    self->out->unit = span_of(currency);
    span_take_any(&self->rest, spaces);
    take_sign(self);
}

/* Groups of three, or India's 12,34,567. */
static bool take_groups(reader *self, decimal_mark mark)
{
    bool may_have_groups = self->out->whole_digits > 0 && self->out->whole_digits <= GROUP_DIGITS &&
                           self->out->plain[1] != '0';
    const char *first = NULL;
    int last_size = GROUP_DIGITS;
    while (may_have_groups) {
        span after = self->rest;
        const char *separator = span_take_any(&after, separators[mark]);
        if (!separator || !span_at_digit(after))
            break;
        if (first && separator != first)
            return false;
        first = separator;
        self->rest = after;
        last_size = take_digits(self);
        self->out->whole_digits += last_size;
        if (last_size != GROUP_DIGITS && (last_size != 2 || *separator != ','))
            return false;
    }
    return last_size == GROUP_DIGITS;
}

/* 12E3 is more often a code than a number, so an exponent needs a sign, a fraction or a small e. */
static void take_exponent(reader *self)
{
    span after = self->rest;
    if (!span_take(&after, "e"))
        return;
    bool is_negative = span_take(&after, "-");
    bool has_sign = is_negative || span_take(&after, "+");
    if (!span_at_digit(after) || (!has_sign && self->out->scale == 0 && *self->rest.text == 'E'))
        return;
    self->rest = after;
    put(self, 'e');
    if (is_negative)
        put(self, '-');
    take_digits(self);
    self->out->has_exponent = true;
}

static void take_suffix(reader *self)
{
    if (span_take(&self->rest, "-")) {
        self->signs++;
        self->is_negative = true;
    }
    if (self->out->unit.size > 0)
        return;
    span after = self->rest;
    bool is_apart = span_take_any(&after, spaces);
    const char *start = after.text;
    if (!span_take_any(&after, symbols) && !span_take_any(&after, currencies))
        while (is_apart && span_at_letter(after) && after.text - start < UNIT_LETTERS_MAX)
            span_skip(&after, 1);
    if (after.text == start)
        return;
    self->out->unit = (span){start, (size_t)(after.text - start)};
    self->rest = after;
}

static bool take_magnitude(reader *self, decimal_mark mark)
{
    written_number *out = self->out;
    out->whole_digits = take_digits(self);
    if (self->rest.size == 0)
        return out->whole_digits > 0;
    if (!take_groups(self, mark))
        return false;
    if (span_take(&self->rest, mark == MARK_POINT ? "." : ",")) {
        put(self, '.');
        out->scale = take_digits(self);
        if (out->scale == 0)
            return false;
        for (int i = 0; i < out->scale; i++)
            out->value /= 10;
    }
    if (out->whole_digits + out->scale == 0)
        return false;
    take_exponent(self);
    take_suffix(self);
    return self->rest.size == 0;
}

static bool take_infinity(reader *self)
{
    if (!span_in(self->rest, infinities))
        return false;
    for (const char *at = "inf"; *at; at++)
        put(self, *at);
    self->out->has_exponent = true;
    return true;
}

bool number_read(span text, decimal_mark mark, written_number *out)
{
    if (text.size == 0 || text.size > NUMBER_MAX_BYTES)
        return false;
    mark = without_number_mark(text).size < text.size ? MARK_POINT : mark;
    text = without_number_mark(text);
    *out = (written_number){0};
    reader self = {.rest = text, .out = out, .size = 1};
    if (text.size > 2 && text.text[0] == '(' && text.text[text.size - 1] == ')') {
        self.rest = (span){text.text + 1, text.size - 2};
        self.signs = 1;
        self.is_negative = true;
    }
    if (!span_at_digit(self.rest))
        take_prefix(&self);
    bool is_infinite = span_at_letter(self.rest) && take_infinity(&self);
    if ((!is_infinite && !take_magnitude(&self, mark)) || self.signs > 1)
        return false;
    out->is_code = (out->whole_digits > 1 && out->plain[1] == '0') ||
                   (self.has_plus && out->scale == 0 && out->whole_digits >= PHONE_DIGITS_MIN);
    out->plain[0] = self.is_negative ? '-' : '+';
    if (out->has_exponent)
        out->value = strtod(out->plain, NULL);
    else if (self.is_negative)
        out->value = -out->value;
    return is_infinite || isfinite(out->value);
}
