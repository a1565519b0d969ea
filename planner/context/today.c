#include "planner/context/today.h"
#include "common/text.h"
#include <stdlib.h>
#include <time.h>

/* The C library takes a zone only from TZ. Once the variable exists, changing it does not move
 * the environment under libcurl's resolver threads. */
void today_start(void)
{
    setenv("TZ", ":/etc/localtime", 0);
}

iso_time today_in(const char *zone)
{
    time_t now = time(NULL);
    struct tm parts;
    if (!zone || text_equal(zone, "UTC")) {
        gmtime_r(&now, &parts);
    } else {
        AUTO_ZONE char *usual = clock_enter_zone(zone);
        localtime_r(&now, &parts);
    }
    iso_time today;
    strftime(today.text, sizeof today.text, "%Y-%m-%d (%A)", &parts);
    return today;
}
