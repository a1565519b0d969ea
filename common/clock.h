/* Time. */
#pragma once
#include <stdint.h>

/* For deadlines and durations. */
int64_t clock_monotonic_us(void);
int64_t clock_monotonic_ms(void);
/* Since the Unix epoch. */
int64_t clock_wall_us(void);

typedef struct {
    char text[32];
} iso_time;

/* Such as 2024-01-31T10:00:00.250Z. */
iso_time clock_format(int64_t wall_us);
