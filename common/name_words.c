#include "common/name_words.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

static bool is_letter(unsigned char byte)
{
    return isalpha(byte) || byte >= 0x80;
}

char *name_words(const char *name)
{
    buffer out = {0};
    unsigned char before = ' ';
    for (const unsigned char *at = (const unsigned char *)name; at && *at; before = *at++) {
        if (!is_letter(*at))
            continue;
        bool is_hump = isupper(*at) && (islower(before) || (islower(at[1]) && at[1] != 's'));
        if (out.size > 0 && (!is_letter(before) || is_hump))
            buffer_append_char(&out, ' ');
        buffer_append_char(&out, (char)tolower(*at));
    }
    return buffer_take(&out);
}

bool name_starts(const char *words, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (**phrases == *words && text_starts_with(words, *phrases) &&
            strchr(" ", words[strlen(*phrases)]))
            return true;
    return false;
}

bool name_has(const char *words, const char *const *phrases)
{
    for (const char *at = words; *at; at++)
        if ((at == words || at[-1] == ' ') && name_starts(at, phrases))
            return true;
    return false;
}

bool name_ends(const char *words, const char *const *phrases)
{
    for (const char *at = words; *at; at++)
        if ((at == words || at[-1] == ' ') && text_in(at, phrases))
            return true;
    return false;
}

bool name_holds(const char *words, const char *const *pieces)
{
    AUTO_BUFFER buffer joined = {0};
    for (const char *at = words; *at; at++)
        if (*at != ' ')
            buffer_append_char(&joined, *at);
    for (; *pieces; pieces++)
        if (strstr(buffer_text(&joined), *pieces))
            return true;
    return false;
}
