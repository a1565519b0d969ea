#include "common/whole_word.h"
#include <ctype.h>
#include <string.h>

bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

const char *whole_word_find(const char *text, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = text; size > 0 && (at = strcasestr(at, word)); at++)
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[size]))
            return at;
    return NULL;
}
