/* Numbers as text without printf, which would take most of the time of a large export. */
#pragma once
#include "common/buffer.h"
#include <stdbool.h>
#include <stdint.h>

void digits_append_integer(buffer *out, int64_t value);
/* Appends what "%.15g" gives, with ".0" after a whole number. False, with nothing appended, unless
 * that has at most 15 decimals and no exponent, and reads back as the same value. */
bool digits_append_short_double(buffer *out, double value);
