/* Reads lines of "ZONE START COUNT CRON", and prints so many due times after START for each. */
#include "broker/calendar/cron.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    zones *known = zones_new();
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        failure why;
        zone *where = zones_find(known, strsep(&rest, " "), &why);
        int64_t time = strtoll(rest, &rest, 10);
        long count = strtol(rest, &rest, 10);
        cron times;
        bool is_valid = where && cron_parse(rest, &times, &why);
        for (long i = 0; is_valid && i < count; i++) {
            time = cron_next(&times, where, time);
            printf("%lld ", (long long)time);
        }
        printf("\n");
    }
    zones_destroy(&known);
    return 0;
}
