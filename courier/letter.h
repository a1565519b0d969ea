/* What a mail says, as plain text and as HTML. Whatever a user or a database wrote stays text. */
#pragma once
#include "courier/parcel.h"

typedef struct {
    buffer subject; /* not yet fit for a header */
    buffer text;
    buffer html;
} letter;

letter letter_write(const parcel *sent);
void letter_release(letter *self);
#define AUTO_LETTER __attribute__((cleanup(letter_release)))

/* The HTML shows each such file, as cid:fileN, by its place among the parcel's. */
bool letter_shows(const parcel_file *file);
