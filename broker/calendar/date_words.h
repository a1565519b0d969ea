/* Dates as people give them: 2024-01-31, yesterday, 30 days ago, last month, end of last month. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[32];
} iso_date;

/* A period stands for its first day, and a week begins on Monday. `local` is the present time. */
bool date_from_words(const char *words, int64_t local, iso_date *out);
