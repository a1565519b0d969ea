#include "common/text.h"
#include "common/digits.h"
#include "common/memory.h"
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utf8proc.h>

char *text_copy(const char *text)
{
    return text ? text_copy_size(text, strlen(text)) : NULL;
}

char *text_copy_size(const char *text, size_t size)
{
    char *copy = memory_new(1, size + 1);
    if (size)
        memcpy(copy, text, size);
    return copy;
}

char *text_format(const char *format, ...)
{
    AUTO_BUFFER buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    return text_copy_size(text.data, text.size);
}

bool text_equal(const char *left, const char *right)
{
    return left && right && strcmp(left, right) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_in(const char *text, const char *const *list)
{
    for (; *list; list++)
        if (text_equal(text, *list))
            return true;
    return false;
}

static size_t valid_prefix_size(const char *text, size_t size)
{
    const utf8proc_uint8_t *units = (const utf8proc_uint8_t *)text;
    size_t valid = 0;
    /* Most text is ASCII, which can be passed eight bytes at a time. */
    for (uint64_t word; size - valid >= sizeof word; valid += sizeof word) {
        memcpy(&word, text + valid, sizeof word);
        if (word & UINT64_C(0x8080808080808080))
            break;
    }
    while (valid < size) {
        utf8proc_ssize_t length = 1;
        utf8proc_int32_t character;
        if (units[valid] >= 0x80)
            length = utf8proc_iterate(units + valid, (utf8proc_ssize_t)(size - valid), &character);
        if (length < 0)
            break;
        valid += (size_t)length;
    }
    return valid;
}

enum { NEAREST_MAX_BYTES = 63 };

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* Insertions, deletions, replacements and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *left, size_t left_size, const char *right,
                            size_t right_size)
{
    unsigned char edits[NEAREST_MAX_BYTES + 1][NEAREST_MAX_BYTES + 1];
    for (size_t i = 0; i <= left_size; i++) {
        for (size_t j = 0; j <= right_size; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                bool differs = strncasecmp(&left[i - 1], &right[j - 1], 1) != 0;
                best = smaller(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = smaller(best, edits[i - 1][j - 1] + differs);
            }
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                best = smaller(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)best;
        }
    }
    return edits[left_size][right_size];
}

size_t text_distance(const char *left, const char *right)
{
    size_t left_size = strlen(left);
    size_t right_size = strlen(right);
    if (left_size > NEAREST_MAX_BYTES || right_size > NEAREST_MAX_BYTES)
        return SIZE_MAX;
    return edit_distance(left, left_size, right, right_size);
}

const char *text_nearest(const char *text, const char *const *list)
{
    size_t size = strlen(text);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *list; list++) {
        size_t known_size = strlen(*list);
        size_t longer = size > known_size ? size : known_size;
        if (longer > NEAREST_MAX_BYTES)
            continue;
        size_t distance = edit_distance(text, size, *list, known_size);
        if (distance < least && 2 * distance <= longer) {
            least = distance;
            nearest = *list;
        }
    }
    return nearest;
}

uint32_t text_hash(const char *text, size_t size)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return hash;
}

bool text_is_utf8(const char *text, size_t size)
{
    return valid_prefix_size(text, size) == size;
}

void text_append_utf8(buffer *out, const char *text, size_t size)
{
    for (;;) {
        size_t valid = valid_prefix_size(text, size);
        buffer_append(out, text, valid);
        if (valid == size)
            return;
        buffer_append_text(out, "\uFFFD");
        text += valid + 1;
        size -= valid + 1;
    }
}

void text_append_hex(buffer *out, const void *data, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    const unsigned char *units = data;
    for (size_t i = 0; i < size; i++) {
        char pair[] = {digits[units[i] >> 4], digits[units[i] & 0xF]};
        buffer_append(out, pair, sizeof pair);
    }
}

void text_append_double(buffer *out, double value)
{
    if (digits_append_short_double(out, value))
        return;
    char text[32];
    for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(text, sizeof text, "%.*g", precision, value);
        if (strtod(text, NULL) == value)
            break;
    }
    buffer_append_text(out, text);
    if (!strpbrk(text, ".e"))
        buffer_append_text(out, ".0");
}
