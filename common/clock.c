#include "common/clock.h"
#include <stdio.h>
#include <time.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_monotonic_us(void)
{
    return read_us(CLOCK_MONOTONIC);
}

int64_t clock_monotonic_ms(void)
{
    return clock_monotonic_us() / 1000;
}

int64_t clock_wall_us(void)
{
    return read_us(CLOCK_REALTIME);
}

iso_time clock_format(int64_t wall_us)
{
    time_t seconds = (time_t)(wall_us / 1000000);
    struct tm parts;
    gmtime_r(&seconds, &parts);
    iso_time result;
    size_t size = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &parts);
    snprintf(result.text + size, sizeof result.text - size, ".%03dZ", (int)(wall_us / 1000 % 1000));
    return result;
}
