#include "common/settings.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SETTINGS_FILE_MAX_BYTES = 1 << 20, PORT_MAX = 65535 };
static const double NUMBER_MAX = 1e12;

static const setting rows[] = {
#include "common/settings/broker.def"
#include "common/settings/client.def"
#include "common/settings/courier.def"
#include "common/settings/executor.def"
#include "common/settings/gateway.def"
#include "common/settings/planner.def"
#include "common/settings/sandbox.def"
#include "common/settings/shared.def"
    {0},
};

/* In rising order of precedence. */
typedef enum { FROM_DEFAULT, FROM_FILE, FROM_ENVIRONMENT, FROM_FLAG } origin;

static struct {
    char *text;
    origin from;
} values[COUNT_OF(rows)];

static const char *const on_words[] = {"on", "true", "yes", "1", NULL};
static const char *const off_words[] = {"off", "false", "no", "0", NULL};

const setting *settings_table(void)
{
    return rows;
}

static bool same_name(const char *name, const char *spelling)
{
    for (; *name && *spelling; name++, spelling++)
        if (*name != (*spelling == '-' ? '_' : *spelling))
            return false;
    return *name == *spelling;
}

const setting *setting_find(const char *name)
{
    for (const setting *row = rows; row->name; row++)
        if (same_name(row->name, name))
            return row;
    return NULL;
}

char *setting_variable(const setting *row)
{
    char *variable = text_format("ASKQ_%s", row->name);
    for (char *letter = variable; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return variable;
}

static bool is_number_from(const char *text, double least, bool whole)
{
    if (whole && text[strspn(text, "0123456789")] != '\0')
        return false;
    char *end;
    double number = strtod(text, &end);
    return end != text && *end == '\0' && number >= least && number <= NUMBER_MAX;
}

static bool is_address(const char *text)
{
    const char *colon = strrchr(text, ':');
    return colon && colon != text && is_number_from(colon + 1, 0, true) &&
           strtol(colon + 1, NULL, 10) <= PORT_MAX;
}

/* What the value should have been, or NULL when it is fine. */
static const char *expectation(const setting *row, const char *text)
{
    switch (row->type) {
    case SETTING_TEXT:
    case SETTING_SECRET:
        break;
    case SETTING_INTEGER:
        return is_number_from(text, 0, true) ? NULL : "a whole number, 0 or more";
    case SETTING_COUNT:
        return is_number_from(text, 1, true) ? NULL : "a whole number, 1 or more";
    case SETTING_NUMBER:
        return is_number_from(text, 0, false) ? NULL : "a number, 0 or more";
    case SETTING_SWITCH:
        return text_in(text, on_words) || text_in(text, off_words) ? NULL : "on or off";
    case SETTING_ADDRESS:
        return is_address(text) || text_equal(text, "off") ? NULL : "HOST:PORT or off";
    }
    return NULL;
}

static bool assign(const setting *row, const char *text, origin from, failure *why)
{
    size_t index = (size_t)(row - rows);
    if (from < values[index].from)
        return true;
    const char *expected = expectation(row, text);
    if (expected) {
        AUTO_FREE char *variable = setting_variable(row);
        return fail(why, KIND_INVALID_REQUEST, "%s must be %s, not \"%s\"", variable, expected,
                    text);
    }
    free(values[index].text);
    values[index].text = text_copy(text);
    values[index].from = from;
    return true;
}

bool setting_override(const char *name, const char *value, failure *why)
{
    const setting *row = setting_find(name);
    if (!row)
        return fail(why, KIND_INVALID_REQUEST, "there is no setting named %s", name);
    return assign(row, value, FROM_FLAG, why);
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t size = strlen(text);
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        text[--size] = '\0';
    return text;
}

static char *unquote(char *text)
{
    size_t size = strlen(text);
    if (size < 2 || !strchr("\"'", text[0]) || text[size - 1] != text[0])
        return text;
    text[size - 1] = '\0';
    return text + 1;
}

static void wipe(buffer *secret)
{
    if (secret->data)
        explicit_bzero(secret->data, secret->size);
    buffer_release(secret);
}

static bool assign_from_file(const setting *row, const char *path, origin from, failure *why)
{
    __attribute__((cleanup(wipe))) buffer content = {0};
    return file_read_text(path, SETTINGS_FILE_MAX_BYTES, &content, why) &&
           assign(row, trim(content.data), from, why);
}

/* Finds the row for ASKQ_NAME, or for ASKQ_NAME_FILE if that is a secret. */
static const setting *find_variable(const char *variable, bool *names_file)
{
    static const char prefix[] = "ASKQ_";
    static const char suffix[] = "_file";
    if (!text_starts_with(variable, prefix))
        return NULL;
    AUTO_FREE char *name = text_copy(variable + strlen(prefix));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const setting *row = setting_find(name);
    char *last_word = strrchr(name, '_');
    *names_file = !row && text_equal(last_word, suffix);
    if (!*names_file)
        return row;
    *last_word = '\0';
    row = setting_find(name);
    return row && row->type == SETTING_SECRET ? row : NULL;
}

static bool apply(const setting *row, bool names_file, const char *text, unsigned programs,
                  origin from, failure *why)
{
    bool foreign = !(row->programs & programs);
    if (*text == '\0' || (foreign && (row->type == SETTING_SECRET || expectation(row, text))))
        return true;
    return names_file ? assign_from_file(row, text, from, why) : assign(row, text, from, why);
}

static bool load_environment(unsigned programs, failure *why)
{
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals)
            continue;
        AUTO_FREE char *variable = text_copy_size(*entry, (size_t)(equals - *entry));
        bool names_file;
        const setting *row = find_variable(variable, &names_file);
        if (row && !apply(row, names_file, equals + 1, programs, FROM_ENVIRONMENT, why))
            return false;
    }
    return true;
}

static bool load_line(char *line, unsigned programs, failure *why)
{
    if (*line == '\0' || *line == '#')
        return true;
    if (text_starts_with(line, "export "))
        line += strlen("export ");
    const char *variable = trim(strsep(&line, "="));
    if (!line)
        return fail(why, KIND_INVALID_REQUEST, "expected ASKQ_NAME=value");
    bool names_file;
    const setting *row = find_variable(variable, &names_file);
    if (!row)
        return fail(why, KIND_INVALID_REQUEST, "there is no setting named %s", variable);
    return apply(row, names_file, unquote(trim(line)), programs, FROM_FILE, why);
}

static bool load_file(unsigned programs, failure *why)
{
    AUTO_FREE char *path = settings_home_path("settings");
    if (access(path, F_OK) != 0)
        return true;
    __attribute__((cleanup(wipe))) buffer content = {0};
    if (!file_read_text(path, SETTINGS_FILE_MAX_BYTES, &content, why))
        return false;
    char *rest = content.data;
    for (int number = 1; rest; number++)
        if (!load_line(trim(strsep(&rest, "\n")), programs, why))
            return fail(why, why->kind, "%s, line %d: %s", path, number, why->message);
    return true;
}

bool settings_load(unsigned programs, failure *why)
{
    return load_environment(programs, why) && load_file(programs, why);
}

static size_t index_of(const char *name)
{
    const setting *row = setting_find(name);
    if (!row) {
        fprintf(stderr, "askq: the settings table has no row named %s\n", name);
        abort();
    }
    return (size_t)(row - rows);
}

const char *setting_text(const char *name)
{
    size_t index = index_of(name);
    const char *text = values[index].text ? values[index].text : rows[index].fallback;
    return text && *text ? text : NULL;
}

double setting_number(const char *name)
{
    const char *text = setting_text(name);
    return text ? strtod(text, NULL) : 0;
}

int64_t setting_integer(const char *name)
{
    return (int64_t)setting_number(name);
}

bool setting_on(const char *name)
{
    return text_in(setting_text(name), on_words);
}

bool setting_is_given(const char *name)
{
    return values[index_of(name)].from != FROM_DEFAULT;
}

bool setting_outranks(const char *name, const char *other)
{
    return values[index_of(name)].from > values[index_of(other)].from;
}

static char *default_home(void)
{
    const char *state = getenv("XDG_STATE_HOME");
    if (state && *state == '/')
        return text_format("%s/askq", state);
    const char *user_home = getenv("HOME");
    if (!user_home || !*user_home) {
        const struct passwd *user = getpwuid(getuid());
        user_home = user ? user->pw_dir : "";
    }
    return text_format("%s/.local/state/askq", user_home);
}

char *settings_home_path(const char *relative)
{
    AUTO_FREE char *home = setting_text("home") ? text_copy(setting_text("home")) : default_home();
    return *relative ? text_format("%s/%s", home, relative) : text_copy(home);
}
