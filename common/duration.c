#include "common/duration.h"
#include "common/memory.h"
#include "common/text.h"
#include <stdlib.h>

bool duration_parse(const char *text, double *seconds)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
    char *end = NULL;
    double number = strtod(text, &end);
    for (size_t index = 0; index < COUNT_OF(units); index++) {
        if (end != text && number >= 0 && text_equal(end, units[index].suffix)) {
            *seconds = number * units[index].seconds;
            return true;
        }
    }
    return false;
}
