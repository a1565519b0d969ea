/* Where a cell lies in time. */
#pragma once
#include "proto/table.h"

typedef enum {
    PERIOD_NONE,
    PERIOD_NUMBER,  /* 2024, 7 or "07": a period only if its column is one */
    PERIOD_DATE,    /* ISO 8601, from 2024-03 to a time with an offset; its place is in seconds */
    PERIOD_OF_YEAR, /* 2024-Q1, 2024-W05, 2024-37 or Mar 2024; its place is in years */
    PERIOD_NAME,    /* March, Tue or Q1, which come round again; its place counts from 1 */
} period_form;

typedef struct {
    period_form form;
    double place;
} period;

period period_of(const table *rows, size_t row, size_t column);
/* For text such as 2024-05, which period_of takes for a month. */
period period_as_week(const char *text);
bool period_is_year(double number);
