/* Help, from the tables of commands, flags and settings. */
#include "client/cli/arguments.h"
#include "client/cli/commands.h"
#include "client/cli/flags.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <string.h>

enum { HELP_COLUMN = 30 };

static void print_entry(const char *term, const char *explanation)
{
    if (strlen(term) > HELP_COLUMN) {
        printf("  %s\n", term);
        term = "";
    }
    printf("  %-*s  %s\n", HELP_COLUMN, term, explanation);
}

/* `group` is NULL for all of them. */
static void print_commands(const char *group)
{
    printf("Usage: askq COMMAND [ARGUMENTS] [FLAGS]\n\n");
    for (const command *row = commands_table(); row->name; row++) {
        if (!group || command_is_in_group(row, group)) {
            AUTO_FREE char *term = text_format("%s %s", row->name, row->arguments);
            print_entry(term, row->summary);
        }
    }
    printf(
        "\n`askq COMMAND --help` shows a command's flags.\n"
        "Exit status: 0 success, 1 failed or refused, 2 wrong usage, 3 partial or a cut export,\n"
        "4 no broker reached.\n");
}

static void print_flag(const flag *row)
{
    AUTO_BUFFER buffer term = {0};
    if (row->letter)
        buffer_printf(&term, "-%c, ", row->letter);
    buffer_printf(&term, "--%s %s", row->name, row->value ? row->value : "");
    AUTO_FREE char *help =
        text_format("%s%s", row->help, row->type == FLAG_LIST ? "; repeatable" : "");
    print_entry(buffer_text(&term), help);
}

static void print_command(const command *chosen)
{
    printf("Usage: askq %s %s%s[FLAGS]\n\n%s.\n\n", chosen->name, chosen->arguments,
           *chosen->arguments ? " " : "", chosen->summary);
    if (!chosen->handler) {
        printf("`askq %s --help` shows its flags.\n", chosen->name);
        return;
    }
    for (const flag *row = flags_table(); row->name; row++)
        if (command_flag(chosen, row->name))
            print_flag(command_flag(chosen, row->name));
    printf("\nSettings:\n");
    settings_print_help(stdout, command_settings(chosen));
}

bool command_help(invocation *call)
{
    const char *first = call->arguments[0];
    const command *chosen = first ? command_find(first, call->arguments[1], &call->why) : NULL;
    if (chosen) {
        print_command(chosen);
        return true;
    }
    bool is_group = false;
    for (const command *row = commands_table(); first && row->name; row++)
        is_group |= command_is_in_group(row, first);
    if (first && !is_group)
        return false;
    print_commands(first);
    return true;
}

bool command_version(invocation *call)
{
    (void)call;
    printf("askq %s\n", ASKQ_VERSION);
    return true;
}

static void print_setting(const setting *row)
{
    AUTO_FREE char *variable = setting_variable(row);
    printf("| `%s`%s | ", variable, row->type == SETTING_SECRET ? " (secret)" : "");
    if (row->fallback && *row->fallback)
        printf("`%s`", row->fallback);
    printf(" | ");
    for (const char *at = row->help; *at; at++)
        printf("%s%c", *at == '|' ? "\\" : "", *at);
    printf(" |\n");
}

static const struct {
    const char *title;
    unsigned programs;
} sections[] = {
    {"Clients", FOR_CLIENT},  {"askq up", FOR_UP},        {"Broker", FOR_BROKER},
    {"Planner", FOR_PLANNER}, {"Executor", FOR_EXECUTOR}, {"Sandbox", FOR_SANDBOX},
    {"Courier", FOR_COURIER}, {"Gateway", FOR_GATEWAY},
};

static void print_section(const char *title, unsigned programs)
{
    printf("\n## %s\n\n| Variable | Default | Meaning |\n|---|---|---|\n", title);
    for (const setting *row = settings_table(); row->name; row++) {
        bool is_shared = (row->programs & (row->programs - 1)) != 0;
        if (programs == FOR_ALL ? is_shared : row->programs == programs)
            print_setting(row);
    }
}

bool command_list_settings(invocation *call)
{
    (void)call;
    printf("# Settings\n\n"
           "<!-- Generated: askq settings > docs/settings.md -->\n\n"
           "A setting has three spellings. The first that is given wins:\n\n"
           "1. a flag, such as `askq up --row-cap 500`;\n"
           "2. a variable, `ASKQ_ROW_CAP=500`;\n"
           "3. the line `ASKQ_ROW_CAP=500` in the file `settings` in the home.\n\n"
           "Messages and other pages may call that setting `row_cap`.\n\n"
           "A secret has no flag. It may also come from the file that its variable with `_FILE` "
           "added names,\nsuch as `ASKQ_LLM_KEY_FILE`. `askq up` takes every setting and hands "
           "each to the parts that read it.\n");
    print_section("Several programs", FOR_ALL);
    for (size_t index = 0; index < COUNT_OF(sections); index++)
        print_section(sections[index].title, sections[index].programs);
    return true;
}
