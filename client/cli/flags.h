/* The command's own flags. A setting is a flag too, and is in common/settings/. */
#pragma once
#include "client/cli/invocation.h"

typedef enum {
    FLAG_SWITCH,
    FLAG_TEXT,
    FLAG_CHOICE,   /* one of the words in `value`, which | divides */
    FLAG_LIST,     /* text that may be given again */
    FLAG_INTEGER,  /* not negative */
    FLAG_LIMIT,    /* an integer, or "none" for null */
    FLAG_DURATION, /* seconds, or a number with s, m, h or d */
} flag_type;

typedef struct {
    const char *name;
    char letter; /* 0 for none */
    flag_type type;
    const char *value; /* as help shows it */
    const char *help;
} flag;

/* The table, which ends in a row with a NULL name. */
const flag *flags_table(void);
/* Both give NULL when there is none. */
const flag *flag_named(const char *name);
const flag *flag_with_letter(char letter);

bool command_takes(const command *self, const char *flag_name);
/* The name with underscores for its dashes. The caller frees it. */
char *flag_key(const char *name);
/* Checks `text`, which is NULL for a switch, and stores its typed value in `values`. */
bool flag_store(const flag *self, const char *text, json_t *values, failure *why);
