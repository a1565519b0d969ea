/* The settings table as a server's command line. */
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static char *flag_of(const setting *row)
{
    char *flag = text_format("--%s", row->name);
    for (char *underscore; (underscore = strchr(flag, '_'));)
        *underscore = '-';
    return flag;
}

void settings_print_help(FILE *out, unsigned programs)
{
    for (const setting *row = settings_table(); row->name; row++) {
        if (!(row->programs & programs))
            continue;
        AUTO_FREE char *variable = setting_variable(row);
        AUTO_FREE char *flag = flag_of(row);
        if (row->type == SETTING_SECRET)
            fprintf(out, "  %s, %s_FILE\n", variable, variable);
        else
            fprintf(out, "  %s VALUE, %s\n", flag, variable);
        fprintf(out, "      %s", row->help);
        if (row->fallback)
            fprintf(out, " (default %s)", row->fallback);
        fputc('\n', out);
    }
}

/* Reads --name=value or --name value at argv[*at], and moves past it. */
static bool read_flag(unsigned program, char **argv, int *at, failure *why)
{
    const char *argument = argv[(*at)++];
    AUTO_FREE char *flag = text_copy(argument);
    char *attached = flag;
    strsep(&attached, "=");
    const setting *row = text_starts_with(flag, "--") ? setting_find(flag + 2) : NULL;
    if (!row || !(row->programs & program) || row->type == SETTING_SECRET)
        return fail(why, KIND_INVALID_REQUEST, "unknown flag %s; see --help", flag);
    const char *value = attached ? attached : argv[(*at)++];
    if (!value)
        return fail(why, KIND_INVALID_REQUEST, "%s needs a value", flag);
    return setting_override(row->name, value, why);
}

void settings_start_program(const char *name, unsigned program, int argc, char **argv)
{
    failure why;
    bool understood = true;
    for (int at = 1; understood && at < argc;) {
        if (text_equal(argv[at], "--help") || text_equal(argv[at], "-h")) {
            printf("Usage: %s [FLAG VALUE]...\n\n", name);
            settings_print_help(stdout, program);
            exit(0);
        }
        if (text_equal(argv[at], "--version")) {
            printf("%s %s\n", name, ASKQ_VERSION);
            exit(0);
        }
        understood = read_flag(program, argv, &at, &why);
    }
    if (!understood || !settings_load(program, &why)) {
        fprintf(stderr, "%s: %s\n", name, why.message);
        exit(2);
    }
    log_start(name);
    signal(SIGPIPE, SIG_IGN);
}
