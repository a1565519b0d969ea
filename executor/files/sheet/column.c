#include "executor/files/sheet/column.h"
#include <assert.h>
#include <sys/param.h>
#include <utf8proc.h>

/* Among words these are words too: NA is Namibia. */
static const char *const missing_words[] = {
    "-",   "--",  "\u2013", "\u2014",  "?",       "na",    "n/a",    "n.a.",  "null",   "none",
    "nan", "\\N", "#N/A",   "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", NULL};
static const char *const boolean_words[] = {"true", "false", NULL};

static bool read_numbers(span text, cell_readings *out)
{
    out->has_mark = without_number_mark(text).size == text.size &&
                    (memchr(text.text, '.', text.size) || memchr(text.text, ',', text.size));
    out->fits[MARK_POINT] = number_read(text, MARK_POINT, &out->numbers[MARK_POINT]);
    out->fits[MARK_COMMA] = out->fits[MARK_POINT];
    if (out->has_mark)
        out->fits[MARK_COMMA] = number_read(text, MARK_COMMA, &out->numbers[MARK_COMMA]);
    else if (out->fits[MARK_POINT])
        out->numbers[MARK_COMMA] = out->numbers[MARK_POINT];
    return out->fits[MARK_POINT] || out->fits[MARK_COMMA];
}

void cell_read(span text, cell_readings *out)
{
    if (text.size == 0)
        out->form = FORM_EMPTY;
    else if (text.size > NUMBER_MAX_BYTES)
        out->form = FORM_WORD;
    else if (read_numbers(text, out))
        out->form = FORM_NUMBER;
    else if (date_read(text, &out->date))
        out->form = FORM_DATE;
    else if (span_in(text, missing_words))
        out->form = FORM_MISSING;
    else
        out->form = span_in(text, boolean_words) ? FORM_BOOLEAN : FORM_WORD;
}

static void observe_unit(sheet_column *self, span unit)
{
    if (unit.size == 0)
        return;
    assert(unit.size < sizeof self->unit);
    if (self->unit_count++ == 0)
        memcpy(self->unit, unit.text, unit.size);
    self->units_differ |= !span_equal(unit, span_of(self->unit));
}

static void observe_number(sheet_column *self, const cell_readings *readings)
{
    for (int mark = 0; mark < MARK_COUNT; mark++) {
        if (!readings->fits[mark])
            continue;
        const written_number *number = &readings->numbers[mark];
        number_evidence *seen = &self->numbers[mark];
        seen->count++;
        seen->whole_digits = MAX(seen->whole_digits, number->whole_digits);
        seen->scale = MAX(seen->scale, number->scale);
        seen->has_exponent |= number->has_exponent;
    }
    bool fits_point = readings->fits[MARK_POINT];
    const written_number *number = &readings->numbers[fits_point ? MARK_POINT : MARK_COMMA];
    bool is_first = self->forms[FORM_NUMBER].count == 1;
    self->least = is_first ? number->value : MIN(self->least, number->value);
    self->most = is_first ? number->value : MAX(self->most, number->value);
    self->has_marks |= readings->has_mark;
    self->has_codes |= number->is_code;
    observe_unit(self, number->unit);
}

static void observe_date(sheet_column *self, const written_date *date)
{
    for (int order = DATE_ORDER_DMY; order < DATE_ORDERS; order++) {
        self->dates[order] += date->days[order].month > 0;
        const calendar_day *one = &date->days[order % DATE_ORDER_YMD + 1];
        const calendar_day *other = &date->days[(order + 1) % DATE_ORDER_YMD + 1];
        self->orders_differ[order] |= memcmp(one, other, sizeof *one) != 0;
    }
    self->dotted_count += date->has_dots;
    self->zone_count += date->has_zone;
    self->has_times |= date->has_time;
    self->has_short_years |= date->has_short_year;
}

void column_observe(sheet_column *self, const cell_readings *readings, int64_t row)
{
    tally_add(&self->forms[readings->form], row);
    if (readings->form == FORM_NUMBER)
        observe_number(self, readings);
    else if (readings->form == FORM_DATE)
        observe_date(self, &readings->date);
}

static void append_quoted(buffer *out, span text)
{
    buffer_append_char(out, '"');
    for (const char *quote; (quote = memchr(text.text, '"', text.size));) {
        size_t size = (size_t)(quote - text.text) + 1;
        buffer_append(out, text.text, size);
        buffer_append_char(out, '"');
        span_skip(&text, size);
    }
    buffer_append(out, text.text, text.size);
    buffer_append_char(out, '"');
}

/* An accent that is stored apart from its letter would equal nothing that people type. */
static void append_words(buffer *out, span text)
{
    enum { FIRST_COMBINING_BYTE = 0xcc };
    bool may_combine = false;
    for (size_t i = 0; i < text.size; i++)
        may_combine |= (unsigned char)text.text[i] >= FIRST_COMBINING_BYTE;
    AUTO_FREE utf8proc_uint8_t *composed = NULL;
    utf8proc_ssize_t size = -1;
    if (may_combine)
        size = utf8proc_map((const utf8proc_uint8_t *)text.text, (utf8proc_ssize_t)text.size,
                            &composed, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    append_quoted(out, size < 0 ? text : (span){(const char *)composed, (size_t)size});
}

void column_append(const sheet_column *self, span text, buffer *out)
{
    written_number number;
    written_date date;
    if (text.size == 0)
        return;
    if (self->reading == AS_WORDS)
        append_words(out, without_number_mark(text));
    else if (self->reading == AS_NUMBERS && number_read(text, self->mark, &number))
        buffer_append_text(out, number.plain + (*number.plain == '+'));
    else if (self->reading == AS_DATES && date_read(text, &date))
        date_append(out, &date, self->order);
    else if (self->reading == AS_BOOLEANS && span_in(text, boolean_words))
        buffer_append(out, text.text, text.size);
    else
        assert(span_in(text, missing_words));
}
