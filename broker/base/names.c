#include "broker/base/names.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

short_text short_format(const char *format, ...)
{
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

void chars_set(char *array, size_t size, const char *text)
{
    size_t length = strlen(text);
    if (length >= size)
        length = size - 1;
    memcpy(array, text, length);
    array[length] = '\0';
}

short_text short_join(const char *first, char separator, const char *second)
{
    short_text result;
    chars_set(result.text, sizeof result.text - 1, first);
    size_t length = strlen(result.text);
    result.text[length++] = separator;
    chars_set(result.text + length, sizeof result.text - length, second);
    return result;
}

bool name_check(const char *name, const char *what, failure *why)
{
    bool fits = name && *name && strlen(name) <= NAME_MAX_BYTES && *name != '-' && *name != '.';
    for (const char *letter = name; fits && *letter; letter++)
        fits = isalnum((unsigned char)*letter) || (unsigned char)*letter >= 0x80 ||
               strchr("_-.@+", *letter);
    return fits ||
           fail(why, KIND_INVALID_REQUEST,
                "a %s's name has 1 to %d bytes: letters, digits and _ - . @ +, and does not "
                "begin with - or .",
                what, NAME_MAX_BYTES);
}

short_text folder_name_format(const folder_name *self)
{
    return short_format("%s-%s-%09" PRIx64 "-%s", self->run_id, self->installation, self->term,
                        self->token);
}

bool folder_name_parse(const char *text, folder_name *out)
{
    char term[16];
    *out = (folder_name){0};
    if (sscanf(text, "%20[0-9a-f]-%8[0-9a-f]-%15[0-9a-f]-%12[0-9a-f]", out->run_id,
               out->installation, term, out->token) != 4)
        return false;
    out->term = strtoll(term, NULL, 16);
    return strlen(out->run_id) == RUN_ID_SIZE && strcmp(folder_name_format(out).text, text) == 0;
}
