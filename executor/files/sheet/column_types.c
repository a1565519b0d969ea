/* columns_settle, of column.h. */
#include "executor/files/sheet/column.h"
#include <stdio.h>

enum { BIGINT_DIGITS = 18, DECIMAL_DIGITS = 38, EXACT_SCALE_MAX = 6, DOUBLE_DIGITS = 17 };
/* 1954 to 2064, in a spreadsheet's count of days. */
enum { SERIAL_DAY_MIN = 20000, SERIAL_DAY_MAX = 60000 };

/* What the columns that can be read in only one way say of the file. Each is a set of bits. */
typedef struct {
    sheet_habits habits;
    unsigned marks;
    unsigned orders;
    remark_list *remarks;
} file_style;

static int64_t value_count(const sheet_column *self)
{
    int64_t count = 0;
    for (int form = FORM_BOOLEAN; form <= FORM_WORD; form++)
        count += self->forms[form].count;
    return count;
}

static bool is_all(const sheet_column *self, cell_form form)
{
    return self->forms[form].count > 0 && self->forms[form].count == value_count(self);
}

static bool is_single(unsigned bits)
{
    return __builtin_popcount(bits) == 1;
}

static unsigned fitting_marks(const sheet_column *self, bool expects_points)
{
    if (!is_all(self, FORM_NUMBER) || self->has_codes)
        return 0;
    unsigned marks = 0;
    for (int mark = 0; mark < MARK_COUNT; mark++)
        marks |= (unsigned)(self->numbers[mark].count == value_count(self)) << mark;
    /* 1.234 is then a fraction, and 10.100.100.200 an address. */
    if (expects_points && self->numbers[MARK_COMMA].scale == 0)
        marks &= ~(1U << MARK_COMMA);
    return marks;
}

static unsigned fitting_orders(const sheet_column *self)
{
    unsigned orders = 0;
    for (int order = DATE_ORDER_DMY; is_all(self, FORM_DATE) && order < DATE_ORDERS; order++)
        orders |= (unsigned)(self->dates[order] == value_count(self)) << order;
    return orders;
}

static void keep_as_text(sheet_column *self, const file_style *style, const char *reason)
{
    remark_on_text_column(style->remarks, self->name, reason);
}

static void choose_type(sheet_column *self, const file_style *style, column_reading reading,
                        const char *type)
{
    self->reading = reading;
    snprintf(self->type, sizeof self->type, "%s", type);
    remark_rows(style->remarks, REMARK_TIDIED, self->name, self->forms[FORM_MISSING],
                "has a mark such as n/a or #DIV/0! in place of a value, which is read as NULL");
}

/* False when nothing settles it. */
static bool choose_mark(sheet_column *self, const file_style *style, unsigned marks)
{
    decimal_option said = style->habits.options->decimal;
    if (is_single(marks) || !self->has_marks) {
        self->mark = (decimal_mark)__builtin_ctz(marks);
    } else if (is_single(style->marks)) {
        self->mark = (decimal_mark)__builtin_ctz(style->marks);
    } else if (said != DECIMAL_UNSAID) {
        self->mark = said == DECIMAL_COMMA ? MARK_COMMA : MARK_POINT;
    } else if (style->marks == 0 && style->habits.splits_at_commas) {
        self->mark = MARK_POINT;
        remark_add(style->remarks, REMARK_TIDIED, self->name,
                   "has numbers like 1,234, whose commas are read as marking thousands; if they "
                   "are decimal commas, give --decimal comma");
    } else {
        return false;
    }
    return true;
}

static void choose_number_type(sheet_column *self, const file_style *style)
{
    const number_evidence *seen = &self->numbers[self->mark];
    int digits = seen->whole_digits + seen->scale;
    bool is_whole = seen->scale == 0 && !seen->has_exponent;
    bool fits_bigint = digits <= BIGINT_DIGITS || (self->least > -9.2e18 && self->most < 9.2e18);
    char decimal[sizeof self->type];
    /* DuckDB keeps a product of two 18-digit decimals to 18 digits, and fails beyond them. */
    bool is_narrow = 2 * digits <= BIGINT_DIGITS;
    snprintf(decimal, sizeof decimal, "DECIMAL(%d,%d)", is_narrow ? BIGINT_DIGITS : DECIMAL_DIGITS,
             seen->scale);
    if (is_whole && fits_bigint)
        choose_type(self, style, AS_NUMBERS, "BIGINT");
    else if (is_whole) /* so long a number is an identifier */
        return;
    else if (seen->has_exponent || seen->scale > EXACT_SCALE_MAX || digits > DECIMAL_DIGITS)
        choose_type(self, style, AS_NUMBERS, "DOUBLE");
    else
        choose_type(self, style, AS_NUMBERS, decimal);
    if (seen->has_exponent && seen->whole_digits > DOUBLE_DIGITS - 2)
        remark_add(style->remarks, REMARK_DOUBTFUL, self->name,
                   "has both exponents and long numbers, of which only 15 digits are kept");
}

static bool may_be_serial_days(const sheet_column *self)
{
    size_t size = strlen(self->name);
    bool is_named_so = strncasecmp(self->name, "date", 4) == 0 || !strcasecmp(self->name, "day") ||
                       (size > 4 && strcasecmp(self->name + size - 4, "date") == 0);
    return is_named_so && self->least >= SERIAL_DAY_MIN && self->most <= SERIAL_DAY_MAX;
}

static void settle_numbers(sheet_column *self, const file_style *style)
{
    bool expects_points = style->habits.splits_at_commas && style->marks != 1U << MARK_COMMA &&
                          style->habits.options->decimal != DECIMAL_COMMA;
    unsigned marks = fitting_marks(self, expects_points);
    bool is_money = *self->unit && !span_at_letter(span_of(self->unit)) && *self->unit != '%';
    if (self->units_differ || (*self->unit && !is_money && self->unit_count < value_count(self))) {
        keep_as_text(self, style, "its numbers do not all have the same unit or currency");
    } else if (marks == 0) {
        keep_as_text(self, style, "its numbers do not all use points and commas in the same way");
    } else if (marks == 1U << MARK_COMMA && expects_points) {
        keep_as_text(self, style,
                     "it has values like 1,5 beside columns with decimal points; if those are "
                     "numbers, give --decimal comma");
    } else if (!choose_mark(self, style, marks)) {
        remark_add(style->remarks, REMARK_REFUSED, self->name,
                   "has numbers like 1.234 or 1,234, in which the mark may be for decimals or for "
                   "thousands: give --decimal point or --decimal comma");
    } else {
        choose_number_type(self, style);
        if (*self->unit)
            remark_add(style->remarks, REMARK_UNIT, self->name, "in %s", self->unit);
        if (may_be_serial_days(self))
            remark_add(style->remarks, REMARK_DOUBTFUL, self->name,
                       "holds numbers that may be a spreadsheet's serial dates: days after "
                       "1899-12-30");
    }
}

static bool orders_agree(const sheet_column *self, unsigned orders)
{
    for (int left_out = DATE_ORDER_DMY; left_out < DATE_ORDERS; left_out++)
        if (__builtin_popcount(orders & ~(1U << left_out)) == 2 && self->orders_differ[left_out])
            return false;
    return true;
}

/* A set of one order, or else none. */
static unsigned choose_order(const sheet_column *self, const file_style *style, unsigned orders)
{
    unsigned said = 1U << style->habits.options->date_order;
    if (orders_agree(self, orders))
        return orders & -orders;
    if (is_single(style->orders) && (orders & style->orders))
        return style->orders;
    if (orders & said)
        return said;
    /* No country puts the month first between dots. */
    return self->dotted_count == value_count(self) ? orders & 1U << DATE_ORDER_DMY : 0;
}

static void settle_dates(sheet_column *self, const file_style *style)
{
    unsigned orders = fitting_orders(self);
    unsigned chosen = orders ? choose_order(self, style, orders) : 0;
    if (orders == 0) {
        keep_as_text(self, style, "some of its dates have the day first, and some do not");
    } else if (self->zone_count > 0 && self->zone_count < value_count(self)) {
        keep_as_text(self, style, "some of its times have a zone, and some do not");
    } else if (!chosen) {
        remark_add(style->remarks, REMARK_REFUSED, self->name,
                   "has ambiguous dates like %s, whose order no value settles: give --date-order "
                   "%s",
                   self->has_short_years ? "01/02/25" : "01/02/2025",
                   self->has_short_years ? "dmy, mdy or ymd"
                                         : "dmy if the day is first, or mdy if the month is");
    } else {
        self->order = (date_order)__builtin_ctz(chosen);
        const char *timed = self->zone_count > 0 ? "TIMESTAMPTZ" : "TIMESTAMP";
        choose_type(self, style, AS_DATES, self->has_times ? timed : "DATE");
        if (self->has_short_years)
            remark_add(style->remarks, REMARK_TIDIED, self->name,
                       "has years of two digits, which are read as 1950 to 2049");
    }
}

/* Tells of a column that would have a type but for a few cells. */
static void remark_on_strays(const sheet_column *self, const file_style *style, cell_form usual)
{
    if (self->forms[usual].count * 2 < value_count(self) || self->forms[usual].count == 0)
        return;
    row_tally strays = {0};
    for (cell_form form = FORM_BOOLEAN; form <= FORM_WORD; form++) {
        const row_tally *rows = &self->forms[form];
        if (form == usual || rows->count == 0)
            continue;
        strays.first = strays.count == 0 || rows->first < strays.first ? rows->first : strays.first;
        strays.count += rows->count;
    }
    remark_rows(style->remarks, REMARK_DOUBTFUL, self->name, strays,
                usual == FORM_NUMBER ? "is read as text, since not every value is a number"
                                     : "is read as text, since not every value is a date");
}

/* 01.10 is a class of industry, but 0012.50 an amount from a program that pads them. */
static void remark_on_codes(sheet_column *self, const file_style *style)
{
    if (is_all(self, FORM_NUMBER) && (self->has_marks || self->least < 0 || *self->unit))
        keep_as_text(self, style, "some of its numbers start with 0 or +, as codes do");
}

static void settle(sheet_column *self, const file_style *style)
{
    strcpy(self->type, "VARCHAR");
    if (self->has_codes) {
        remark_on_codes(self, style);
    } else if (is_all(self, FORM_BOOLEAN)) {
        choose_type(self, style, AS_BOOLEANS, "BOOLEAN");
    } else if (is_all(self, FORM_NUMBER)) {
        settle_numbers(self, style);
    } else if (is_all(self, FORM_DATE)) {
        settle_dates(self, style);
    } else {
        bool has_more_dates = self->forms[FORM_DATE].count > self->forms[FORM_NUMBER].count;
        remark_on_strays(self, style, has_more_dates ? FORM_DATE : FORM_NUMBER);
    }
}

void columns_settle(sheet_column *columns, size_t count, sheet_habits habits, remark_list *remarks)
{
    file_style style = {.habits = habits, .remarks = remarks};
    for (const sheet_column *each = columns; each < columns + count; each++) {
        unsigned marks = fitting_marks(each, habits.splits_at_commas);
        unsigned orders = fitting_orders(each);
        bool is_proof = is_single(marks) && each->has_marks &&
                        each->numbers[MARK_POINT].count != each->numbers[MARK_COMMA].count;
        style.marks |= is_proof ? marks : 0;
        style.orders |= is_single(orders) ? orders : 0;
    }
    for (size_t i = 0; i < count; i++)
        settle(&columns[i], &style);
}
