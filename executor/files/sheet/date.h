/* Dates as people write them: 2025-01-31, 31/01/2025, 1/31/25 3:04 PM, 31 Jan 2025. */
#pragma once
#include "common/buffer.h"
#include "executor/files/sheet/span.h"
#include "proto/source.h"

typedef struct {
    int year;
    int month;
    int day;
} calendar_day;

enum { DATE_ORDERS = DATE_ORDER_YMD + 1 };

typedef struct {
    /* By each order, of which DATE_ORDER_UNSAID is not used. The month is 0 where the text cannot
     * be read so. A text that states its order, as 2025-01-31 and 31 Jan 2025 do, fits every one.
     */
    calendar_day days[DATE_ORDERS];
    bool has_dots;
    bool has_short_year;
    bool has_time;
    int hour;
    int minute;
    int second;
    span fraction; /* its digits */
    bool has_zone;
    int offset_minutes;
} written_date;

/* False when the whole text is no date in any order. */
bool date_read(span text, written_date *out);
/* As SQL writes it. The order must fit. */
void date_append(buffer *out, const written_date *self, date_order order);
