#include "broker/server/steady_time.h"
#include "broker/base/config.h"
#include "common/clock.h"
#include <time.h>

/* A leap ahead ends runs at their deadlines and sweeps stored ones, so it must last to be believed.
 */
enum { SMALL_STEP = 2 * SECOND, LEAP_BELIEVED_AFTER = 60 * SECOND };

clock_reading clocks_read(void)
{
    /* In this order a delay between the two looks like a small step back, which is ignored. */
    int64_t wall = clock_wall_us();
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return (clock_reading){wall, uptime.tv_sec * SECOND + uptime.tv_nsec / 1000};
}

int64_t steady_time_at(const steady_time *self, clock_reading now)
{
    return now.uptime + self->offset;
}

bool steady_time_follow(steady_time *self, clock_reading now)
{
    int64_t step = now.wall - steady_time_at(self, now);
    bool is_leap = self->offset != 0 && step > SMALL_STEP;
    if (is_leap && !self->ahead_since)
        self->ahead_since = now.uptime;
    if (is_leap && now.uptime - self->ahead_since < LEAP_BELIEVED_AFTER)
        return false;
    self->ahead_since = 0;
    if (step > 0 || step < -SMALL_STEP)
        self->offset += step;
    return step < -SMALL_STEP;
}
