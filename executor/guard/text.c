#include "executor/guard/text.h"
#include "common/text.h"
#include "executor/source/call.h"
#include <string.h>

static bool starts_character(char byte)
{
    return ((unsigned char)byte & 0xC0) != 0x80;
}

bool query_refuse(failure *why, failure_cause cause, const char *format, ...)
{
    AUTO_BUFFER buffer reason = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&reason, format, arguments);
    va_end(arguments);
    fail(why, KIND_INVALID_SQL, "%s", buffer_text(&reason));
    return failure_explain(why, cause, NULL);
}

bool query_text_check(const char *query, size_t size, failure *why)
{
    if (size > QUERY_MAX_BYTES)
        return query_refuse(why, CAUSE_TOO_LARGE, "the query has %zu bytes, and the limit is %d",
                            size, QUERY_MAX_BYTES);
    if (strlen(query) != size) {
        query_refuse(why, CAUSE_SYNTAX, "the query holds a NUL character");
        return query_locate(query, (long)strlen(query), why);
    }
    return text_is_utf8(query, size) || query_refuse(why, CAUSE_SYNTAX, "the query is not UTF-8");
}

bool query_locate(const char *query, long offset, failure *why)
{
    if (offset < 0)
        return false;
    long line = 1;
    long column = 1;
    for (long i = 0; i < offset && query[i]; i++) {
        line += query[i] == '\n';
        column = query[i] == '\n' ? 1 : column + starts_character(query[i]);
    }
    failure_locate(why, strnlen(query, (size_t)offset));
    return failure_reword(why, why->kind, "%s (line %ld, column %ld)", why->message, line, column);
}

bool query_relocate(const char *query, size_t offset, failure *why)
{
    char *place = strrchr(why->message, '(');
    if (place && place > why->message && text_starts_with(place, "(line "))
        place[-1] = '\0';
    return query_locate(query, (long)offset, why);
}

long query_offset_of(const char *query, long position)
{
    if (position <= 0)
        return -1;
    long offset = 0;
    for (; query[offset]; offset++)
        if (starts_character(query[offset]) && --position == 0)
            break;
    return offset;
}
