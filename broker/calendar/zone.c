#include "broker/calendar/zone.h"
#include "common/clock.h"
#include "common/text.h"
#include "proto/shape.h"
#include <czmq.h>

enum { SURVEY_S = 400 * DAY_S };

typedef struct {
    int64_t since;
    int64_t offset;
} period;

struct zone {
    char *name;
    LIST_OF(period) periods; /* in order; the first begins where knowledge does */
    int64_t known_until;
};

struct zones {
    zhashx_t *by_name;
};

static void zone_destroy(void **handle)
{
    zone *ended = *handle;
    free(ended->name);
    free(ended->periods.items);
    free(*handle);
    *handle = NULL;
}

zones *zones_new(void)
{
    zones *self = NEW(zones);
    self->by_name = zhashx_new();
    zhashx_set_destructor(self->by_name, zone_destroy);
    return self;
}

void zones_destroy(zones **self)
{
    zhashx_destroy(&(*self)->by_name);
    free(*self);
    *self = NULL;
}

zone *zones_find(zones *self, const char *name, failure *why)
{
    name = name ? name : "UTC";
    zone *found = zhashx_lookup(self->by_name, name);
    if (found || !clock_check_zone(name, why))
        return found;
    found = NEW(zone);
    found->name = text_copy(name);
    zhashx_insert(self->by_name, name, found);
    return found;
}

static int64_t offset_here(int64_t instant)
{
    struct tm local;
    return localtime_r(&(time_t){instant}, &local) ? local.tm_gmtoff : 0;
}

static int64_t find_change(int64_t before, int64_t after)
{
    int64_t old_offset = offset_here(before);
    while (after - before > 1) {
        int64_t middle = before + (after - before) / 2;
        if (offset_here(middle) == old_offset)
            before = middle;
        else
            after = middle;
    }
    return after;
}

/* No zone changes twice in one day. */
static void survey(zone *self, int64_t from, int64_t until)
{
    bool begins_anew = self->periods.count == 0 || from < self->periods.items[0].since;
    if (!begins_anew && until <= self->known_until)
        return;
    AUTO_ZONE char *usual = clock_enter_zone(self->name);
    if (begins_anew) {
        free(self->periods.items);
        self->periods.items = NULL;
        self->periods.count = 0;
        self->known_until = from - SURVEY_S;
        *LIST_ADD(&self->periods) = (period){self->known_until, offset_here(self->known_until)};
    }
    for (; self->known_until < until + SURVEY_S; self->known_until += DAY_S) {
        int64_t next_day = self->known_until + DAY_S;
        int64_t offset = offset_here(next_day);
        if (offset != self->periods.items[self->periods.count - 1].offset)
            *LIST_ADD(&self->periods) = (period){find_change(self->known_until, next_day), offset};
    }
}

static size_t period_at(const zone *self, int64_t instant)
{
    size_t index = 0;
    while (index + 1 < self->periods.count && self->periods.items[index + 1].since <= instant)
        index++;
    return index;
}

int64_t zone_offset(zone *self, int64_t instant)
{
    survey(self, instant, instant);
    return self->periods.items[period_at(self, instant)].offset;
}

int64_t zone_next_change(zone *self, int64_t after, int64_t until)
{
    survey(self, after, until);
    size_t next = period_at(self, after) + 1;
    bool changes = next < self->periods.count && self->periods.items[next].since <= until;
    return changes ? self->periods.items[next].since : 0;
}
