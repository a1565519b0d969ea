#include "common/clock.h"
#include "common/memory.h"
#include "common/text.h"
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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
    /* A busy server asks for the same second thousands of times. */
    static _Thread_local struct {
        time_t second;
        iso_time stamp;
        size_t size;
    } last;
    time_t second = (time_t)(wall_us / 1000000);
    if (last.size == 0 || last.second != second) {
        struct tm parts;
        gmtime_r(&second, &parts);
        last.second = second;
        last.size =
            strftime(last.stamp.text, sizeof last.stamp.text, "%Y-%m-%dT%H:%M:%S.000Z", &parts);
    }
    iso_time result = last.stamp;
    char *digit = result.text + last.size - 2;
    for (int64_t ms = wall_us / 1000 % 1000; ms > 0; ms /= 10)
        *digit-- = (char)('0' + ms % 10);
    return result;
}

bool clock_check_zone(const char *name, failure *why)
{
    AUTO_FREE char *path = text_format("/usr/share/zoneinfo/%s", name);
    AUTO_CLOSE int fd =
        strchr(path, '.') || strstr(path, "//") ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    char magic[4];
    bool is_zone = fd >= 0 && read(fd, magic, sizeof magic) == sizeof magic &&
                   memcmp(magic, "TZif", sizeof magic) == 0;
    return is_zone || text_equal(name, "UTC") ||
           fail(why, KIND_INVALID_REQUEST,
                "'%s' is not a time zone: give a name such as UTC or Europe/Paris", name);
}

void clock_prepare_zones(void)
{
    setenv("TZ", "UTC", false);
}

static void set_zone(const char *zone)
{
    if (zone)
        setenv("TZ", zone, 1);
    else
        unsetenv("TZ");
    tzset();
}

bool clock_parse(const char *text, int64_t *wall_us)
{
    struct tm parts = {0};
    double fraction = 0;
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (rest && (*rest == 'T' || *rest == ' '))
        rest = strptime(rest + 1, "%H:%M", &parts);
    if (rest && *rest == ':')
        rest = strptime(rest + 1, "%S", &parts);
    if (rest && *rest == '.') {
        fraction = strtod(rest, NULL);
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    if (rest && *rest)
        rest = strptime(rest, "%z", &parts);
    if (!rest || *rest || parts.tm_year < 70)
        return false;
    int day = parts.tm_mday;
    int64_t offset_s = parts.tm_gmtoff;
    int64_t seconds = timegm(&parts) - offset_s;
    *wall_us = seconds * 1000000 + (int64_t)(fraction * 1e6 + 0.5);
    return parts.tm_mday == day; /* timegm turns 30 February into a day of March */
}

char *clock_enter_zone(const char *zone)
{
    char *before = text_copy(getenv("TZ"));
    set_zone(zone);
    return before;
}

void clock_leave_zone(char **before)
{
    set_zone(*before);
    free(*before);
}
