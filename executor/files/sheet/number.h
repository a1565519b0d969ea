/* Numbers as people write them: 1,234.50, 1.234,50, 1 234, (12), 12-, $5, 12%, 3 kg. */
#pragma once
#include "executor/files/sheet/span.h"

typedef enum { MARK_POINT, MARK_COMMA, MARK_COUNT } decimal_mark;

enum { NUMBER_MAX_BYTES = 64 };

/* workbook.py puts this after a fraction that the workbook holds as a number. Its point is a
 * decimal point, whatever the mark of the numbers that people typed as text beside it. */
#define STORED_NUMBER_MARK '\x03'

static inline span without_number_mark(span text)
{
    text.size -= text.size > 0 && text.text[text.size - 1] == STORED_NUMBER_MARK;
    return text;
}

typedef struct {
    char plain[NUMBER_MAX_BYTES + 2]; /* as SQL writes it */
    double value;                     /* roughly */
    int whole_digits;
    int scale;
    bool has_exponent; /* or is infinite */
    bool is_code;      /* a number would lose some of it: 007, +4420794600 */
    span unit;         /* empty for none */
} written_number;

/* False when the whole text is no number with that decimal mark. */
bool number_read(span text, decimal_mark mark, written_number *out);
