#include "common/digits.h"
#include <float.h>
#include <math.h>

enum { NUMBER_MAX_BYTES = 32 };

/* Writes backwards from `end`, at least `least` digits, and returns their start. */
static char *write_digits(char *end, uint64_t number, int least)
{
    for (; number > 0 || least > 0; number /= 10, least--)
        *--end = (char)('0' + number % 10);
    return end;
}

static void append_signed(buffer *out, char *start, const char *end, bool is_negative)
{
    if (is_negative)
        *--start = '-';
    buffer_append(out, start, (size_t)(end - start));
}

void digits_append_integer(buffer *out, int64_t value)
{
    char text[NUMBER_MAX_BYTES];
    char *end = text + sizeof text;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    append_signed(out, write_digits(end, size, 1), end, value < 0);
}

bool digits_append_short_double(buffer *out, double value)
{
    static const int64_t powers[DBL_DIG + 1] = {1,
                                                10,
                                                100,
                                                1000,
                                                10000,
                                                100000,
                                                1000000,
                                                10000000,
                                                100000000,
                                                1000000000,
                                                10000000000,
                                                100000000000,
                                                1000000000000,
                                                10000000000000,
                                                100000000000000,
                                                1000000000000000};
    const double least_without_exponent = 1e-4;
    double size = fabs(value);
    if (value != 0 && !(size >= least_without_exponent && size < (double)powers[DBL_DIG]))
        return false;
    int decimals = DBL_DIG;
    while (size >= (double)powers[DBL_DIG - decimals])
        decimals--;
    /* Both sides of the division are exact, so it rounds just as reading the digits would. */
    int64_t unit = powers[decimals];
    int64_t scaled = llrint(size * (double)unit);
    if ((double)scaled / (double)unit != size)
        return false;

    char text[NUMBER_MAX_BYTES];
    char *end = text + sizeof text;
    char *point = write_digits(end, (uint64_t)(scaled % unit), decimals > 0 ? decimals : 1) - 1;
    *point = '.';
    while (end > point + 2 && end[-1] == '0')
        end--;
    append_signed(out, write_digits(point, (uint64_t)(scaled / unit), 1), end, signbit(value));
    return true;
}
