/* A column's type, from every one of its cells. A column has a type only if each cell fits it, so
 * no value is lost to a type. */
#pragma once
#include "executor/files/sheet/date.h"
#include "executor/files/sheet/number.h"
#include "executor/files/sheet/remarks.h"

typedef enum {
    FORM_EMPTY,
    FORM_MISSING,
    FORM_BOOLEAN,
    FORM_NUMBER,
    FORM_DATE,
    FORM_WORD
} cell_form;

/* Every way in which one cell can be read. */
typedef struct {
    cell_form form;
    bool has_mark; /* a point or a comma, so that the two numbers differ */
    bool fits[MARK_COUNT];
    written_number numbers[MARK_COUNT];
    written_date date;
} cell_readings;

void cell_read(span text, cell_readings *out);

typedef struct {
    int64_t count;
    int whole_digits;
    int scale;
    bool has_exponent;
} number_evidence;

typedef enum { AS_WORDS, AS_BOOLEANS, AS_NUMBERS, AS_DATES } column_reading;

/* Start from {0}. */
typedef struct {
    char *name;

    row_tally forms[FORM_WORD + 1];
    number_evidence numbers[MARK_COUNT];
    bool has_marks;
    bool has_codes;
    double least;
    double most;
    char unit[8];
    int64_t unit_count;
    bool units_differ;
    int64_t dates[DATE_ORDERS];
    bool orders_differ[DATE_ORDERS]; /* whether the other two gave different days for some cell */
    int64_t dotted_count;
    int64_t zone_count;
    bool has_times;
    bool has_short_years;

    /* From columns_settle. */
    column_reading reading;
    decimal_mark mark;
    date_order order;
    char type[32];
} sheet_column;

void column_observe(sheet_column *self, const cell_readings *readings, int64_t row);

/* What is known of a file beside its cells. */
typedef struct {
    const file_options *options;
    bool splits_at_commas; /* as is done where the decimal mark is a point */
} sheet_habits;

/* Chooses each column's type. What one column leaves open, the others may settle. */
void columns_settle(sheet_column *columns, size_t count, sheet_habits habits, remark_list *remarks);
/* Appends a cell as a field of a plain CSV file, in which NULL is empty. */
void column_append(const sheet_column *self, span text, buffer *out);
