#include "proto/table_zone.h"
#include "common/clock.h"
#include "common/text.h"
#include <stdlib.h>

static void append_offset(buffer *out, long east_s)
{
    long size_s = labs(east_s);
    buffer_printf(out, "%c%02ld:%02ld", east_s < 0 ? '-' : '+', size_s / 3600, size_s / 60 % 60);
    if (size_s % 60)
        buffer_printf(out, ":%02ld", size_s % 60);
}

/* Infinity, and a year that has not four digits, stay as they are. */
static cell local_cell(cell utc, buffer *scratch)
{
    struct tm parts = {0};
    const char *rest = utc.kind == CELL_TEXT ? strptime(utc.text, "%Y-%m-%dT%T", &parts) : NULL;
    if (!rest || utc.text[utc.size - 1] != 'Z')
        return utc;
    time_t moment = timegm(&parts);
    localtime_r(&moment, &parts);
    int fraction_size = (int)(utc.text + utc.size - 1 - rest);
    buffer_truncate(scratch, 0);
    buffer_printf(scratch, "%04d-%02d-%02dT%02d:%02d:%02d%.*s", parts.tm_year + 1900,
                  parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                  fraction_size, rest);
    append_offset(scratch, parts.tm_gmtoff);
    return (cell){.kind = CELL_TEXT, .text = scratch->data, .size = scratch->size};
}

static bool has_zoned_column(const table *self)
{
    for (size_t column = 0; column < table_column_count(self); column++)
        if (table_column_type(self, column) == COLUMN_TIMESTAMPTZ)
            return true;
    return false;
}

table *table_in_zone(const table *self, const char *zone)
{
    if (!zone || text_equal(zone, "UTC") || !has_zoned_column(self))
        return NULL;
    AUTO_ZONE char *usual = clock_enter_zone(zone);
    AUTO_BUFFER buffer scratch = {0};
    table_builder *builder = table_builder_like(self);
    for (size_t row = 0; row < table_row_count(self); row++) {
        for (size_t column = 0; column < table_column_count(self); column++) {
            cell value = table_cell(self, row, column);
            bool is_zoned = table_column_type(self, column) == COLUMN_TIMESTAMPTZ;
            table_builder_add(builder, is_zoned ? local_cell(value, &scratch) : value);
        }
    }
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, table_truncated(self));
    failure never;
    return table_open(encoded, &never);
}
