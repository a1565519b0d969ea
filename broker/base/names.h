/* Names and ids, and the short texts that are made of them. */
#pragma once
#include "common/failure.h"
#include <stdint.h>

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

enum { INSTALLATION_ID_SIZE = 8, FOLDER_TOKEN_SIZE = 12 };

/* What the name of a result's folder is made of: RUN-INSTALLATION-TERM-TOKEN. */
typedef struct {
    char run_id[RUN_ID_SIZE + 1];
    char installation[INSTALLATION_ID_SIZE + 1];
    int64_t term; /* of the broker that made it */
    char token[FOLDER_TOKEN_SIZE + 1];
} folder_name;

short_text folder_name_format(const folder_name *self);
/* False for a name that no broker gave. */
bool folder_name_parse(const char *text, folder_name *out);
