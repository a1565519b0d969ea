/* Names and ids, and the short texts that are made of them. */
#pragma once
#include "common/failure.h"

enum { NAME_MAX_BYTES = 64, RUN_ID_SIZE = 20, SOURCE_ID_SIZE = 16 };

#define OWNER_USER "owner"
#define DEFAULT_TENANT "default"

typedef struct {
    char text[2 * NAME_MAX_BYTES + 128];
} short_text;

__attribute__((format(printf, 1, 2))) short_text short_format(const char *format, ...);
/* The same for two texts with a separator between them, at a fraction of the cost. */
short_text short_join(const char *first, char separator, const char *second);
/* Copies as much as fits into an array of characters. */
#define SET_CHARS(array, text) chars_set(array, sizeof(array), text)
void chars_set(char *array, size_t size, const char *text);

/* Whether a user may give this name to a `what`. Such a name holds no separator of a key. */
bool name_check(const char *name, const char *what, failure *why);
