/* A piece of a cell's text, with no NUL after it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *text;
    size_t size;
} span;

static inline span span_of(const char *text)
{
    return (span){text, strlen(text)};
}

static inline bool span_equal(span one, span other)
{
    return one.size == other.size && (one.size == 0 || !memcmp(one.text, other.text, one.size));
}

static inline void span_skip(span *self, size_t count)
{
    self->text += count;
    self->size -= count;
}

static inline size_t span_count(span self, char wanted)
{
    size_t count = 0;
    for (const char *at; (at = memchr(self.text, wanted, self.size)); count++)
        span_skip(&self, (size_t)(at - self.text) + 1);
    return count;
}

static inline bool span_at_digit(span self)
{
    return self.size > 0 && *self.text >= '0' && *self.text <= '9';
}

static inline bool span_at_letter(span self)
{
    return self.size > 0 && (*self.text | ' ') >= 'a' && (*self.text | ' ') <= 'z';
}

/* Steps past `start` if the text begins with it, in either case of ASCII. */
static inline bool span_take(span *self, const char *start)
{
    if (self->size == 0 || (*self->text | ' ') != (*start | ' '))
        return false;
    size_t size = strlen(start);
    if (self->size < size || strncasecmp(self->text, start, size) != 0)
        return false;
    span_skip(self, size);
    return true;
}

/* The same for the first that fits of a list that ends in NULL. Gives that one, or NULL. */
static inline const char *span_take_any(span *self, const char *const *starts)
{
    while (*starts && !span_take(self, *starts))
        starts++;
    return *starts;
}

/* Whether it is one of such a list, in either case of ASCII. */
static inline bool span_in(span self, const char *const *words)
{
    for (; *words; words++) {
        span rest = self;
        if (span_take(&rest, *words) && rest.size == 0)
            return true;
    }
    return false;
}
