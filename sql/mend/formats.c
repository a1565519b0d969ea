#include "sql/mend/formats.h"
#include "common/buffer.h"
#include "common/memory.h"
#include <string.h>
#include <strings.h>

/* By format_style. A code comes before any that it starts with. */
static const char *const codes[][FORMAT_STYLES] = {
    {"%Y", "%Y", "YYYY"}, {"%m", "%m", "MM"}, {"%j", "%j", "DDD"},   {"%d", "%d", "DD"},
    {"%H", "%H", "HH24"}, {"%M", "%i", "MI"}, {"%S", "%s", "SS"},    {NULL, "%M", "FMMonth"},
    {NULL, "%b", "Mon"},  {NULL, "%y", "YY"}, {NULL, "%W", "FMDay"},
};

static bool starts_with_code(const char *format, const char *code, format_style style)
{
    return code &&
           (style == FORMAT_TO_CHAR ? strncasecmp : strncmp)(format, code, strlen(code)) == 0;
}

char *format_translate(const char *format, format_style from, format_style to)
{
    AUTO_BUFFER buffer out = {0};
    while (*format) {
        if (strchr(" -/:.,", *format)) {
            buffer_append_char(&out, *format++);
            continue;
        }
        size_t row = 0;
        while (row < COUNT_OF(codes) && !starts_with_code(format, codes[row][from], from))
            row++;
        if (row == COUNT_OF(codes) || !codes[row][to])
            return NULL;
        buffer_append_text(&out, codes[row][to]);
        format += strlen(codes[row][from]);
    }
    return buffer_take(&out);
}
