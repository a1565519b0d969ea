/* One flag of a command line, and its typed value. */
#pragma once
#include "common/failure.h"

typedef enum {
    FLAG_SWITCH,
    FLAG_TEXT,
    FLAG_CHOICE,   /* one of the words in `value`, which | divides */
    FLAG_LIST,     /* text that may be given again */
    FLAG_INTEGER,  /* not negative */
    FLAG_LIMIT,    /* an integer, or "none" for null */
    FLAG_DURATION, /* seconds, or a number with s, m, h or d */
    FLAG_AMOUNT,   /* of money: digits, perhaps with a point */
} flag_type;

typedef struct {
    const char *name;
    char letter; /* 0 for none */
    flag_type type;
    const char *value; /* as help shows it */
    const char *help;
} flag;

/* Whether `name` is one of `names`, which spaces divide. */
bool flag_is_among(const char *names, const char *name);
/* The name with underscores for its dashes. The caller frees it. */
char *flag_key(const char *name);
/* Checks `text`, which is NULL for a switch, and stores its typed value in `values`. */
bool flag_store(const flag *self, const char *text, json_t *values, failure *why);

/* Sets a field of `options` from the NAME=VALUE of an --option. The value is on, off, JSON or text.
 */
bool flag_store_option(const char *assignment, json_t *options, failure *why);
