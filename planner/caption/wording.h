/* The words and numbers of a caption written by rule. No phrase agrees with what is put in it. */
#pragma once
#include "proto/table.h"

typedef struct {
    const char *colon;
    const char *semicolon;
    const char *group_mark;
    char decimal_mark;
    const char *rows_before; /* around the number of rows, which is at least 2 */
    const char *rows_after;
    const char *always; /* before the one value of all rows */
    const char *highest;
    const char *lowest;
    const char *from;
    const char *to;
    const char *more_before; /* around the number of names left out */
    const char *more_after;
    /* Titles for columns that have only an expression for a name. */
    const char *count;
    const char *sum;
    const char *average;
    const char *value;
} wording;

/* French or Russian for a question in that language, and otherwise English. */
const wording *wording_for(const char *question);

/* A finite float without the noise of binary arithmetic: 523.06 for 523.0600000000003. */
double without_noise(double value);
/* Appends an integer, a finite float or a decimal as the language writes it. A long float is
 * rounded, and marked as such. */
void wording_append_amount(buffer *out, const wording *language, cell amount);
