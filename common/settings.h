/* The one table of settings. Its rows are in common/settings/, a file for each part.
 *
 * The setting `row_cap` is the flag --row-cap, the variable ASKQ_ROW_CAP, and the line
 * `ASKQ_ROW_CAP=...` in the file `settings` in the home, in that order of precedence. A secret has
 * no flag, and may also be read from the file that ASKQ_<NAME>_FILE names. */
#pragma once
#include "common/failure.h"
#include <stdint.h>
#include <stdio.h>

typedef enum {
    SETTING_TEXT,
    SETTING_SECRET,
    SETTING_INTEGER, /* not negative */
    SETTING_COUNT,   /* an integer of at least 1 */
    SETTING_NUMBER,  /* not negative */
    SETTING_SWITCH,  /* on or off */
    SETTING_ADDRESS, /* HOST:PORT, or off */
} setting_type;

/* The programs that read a setting. A program loads no secret but its own. */
enum {
    FOR_CLIENT = 1 << 0,
    FOR_UP = 1 << 1,
    FOR_BROKER = 1 << 2,
    FOR_PLANNER = 1 << 3,
    FOR_EXECUTOR = 1 << 4,
    FOR_SANDBOX = 1 << 5,
    FOR_GATEWAY = 1 << 6,
    FOR_COURIER = 1 << 7,
    FOR_WORKERS = FOR_PLANNER | FOR_EXECUTOR | FOR_SANDBOX | FOR_COURIER,
    FOR_ALL = (1 << 8) - 1,
};

typedef struct {
    const char *name;
    setting_type type;
    unsigned programs;
    const char *fallback; /* NULL for none */
    const char *help;
} setting;

/* Reads the environment and the settings file for `programs`, and checks every value. What
 * setting_override has set stays. */
bool settings_load(unsigned programs, failure *why);
/* Gives a setting a flag's precedence. `name` may have dashes for its underscores. */
bool setting_override(const char *name, const char *value, failure *why);
/* A server's whole start-up: flags, --help, --version, settings_load, log_start, and ignoring
 * SIGPIPE. Exits with status 2 on wrong usage. */
void settings_start_program(const char *name, unsigned program, int argc, char **argv);

/* A name that is not in the table is a bug, and aborts. Look-ups are linear: keep them out of hot
 * loops. Text is borrowed, and NULL when the setting is unset or empty. */
const char *setting_text(const char *name);
int64_t setting_integer(const char *name);
double setting_number(const char *name);
bool setting_on(const char *name);
/* Whether the user gave it, as opposed to the default applying. */
bool setting_is_given(const char *name);
/* Whether it was given with a higher precedence than `other`, as a flag has over a variable. */
bool setting_outranks(const char *name, const char *other);

/* `relative` inside the home. The caller frees it. */
char *settings_home_path(const char *relative);

/* The table, which ends in a row with a NULL name. */
const setting *settings_table(void);
/* NULL when there is none. `name` may have dashes for its underscores. */
const setting *setting_find(const char *name);
/* Such as ASKQ_ROW_CAP. The caller frees it. */
char *setting_variable(const setting *row);
void settings_print_help(FILE *out, unsigned programs);
