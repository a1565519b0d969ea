#include "common/text_cut.h"
#include <string.h>

size_t text_cut_size(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    while (size > 0 && (text[size] & 0xC0) == 0x80)
        size--;
    return size;
}
