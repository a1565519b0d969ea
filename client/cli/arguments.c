#include "client/cli/arguments.h"
#include "client/cli/commands.h"
#include "client/cli/excel.h"
#include "client/cli/flags.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

enum { FLAG_NAME_MAX = 64, WORDS_MAX = ARGUMENTS_MAX + 2 };

typedef struct {
    char **argv;
    int count;
    int next;
    bool flags_ended;
} cursor;

/* A flag with its value, or with an empty name a plain word. */
typedef struct {
    char name[FLAG_NAME_MAX];
    const char *value;
    bool known;
} token;

/* A query that starts with an SQL comment is no flag. */
static bool read_flag_name(const char *text, token *out)
{
    if (text[0] == '-' && isalpha((unsigned char)text[1]) && text[2] == '\0') {
        const flag *row = flag_with_letter(text[1]);
        (void)snprintf(out->name, sizeof out->name, "%s", row ? row->name : text + 1);
        return true;
    }
    if (!text_starts_with(text, "--"))
        return false;
    text += 2;
    size_t size = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    if (size == 0 || size >= FLAG_NAME_MAX || (text[size] != '\0' && text[size] != '='))
        return false;
    memcpy(out->name, text, size);
    out->value = text[size] ? text + size + 1 : NULL;
    return true;
}

static bool next_token(cursor *line, token *out)
{
    if (line->next < line->count && !line->flags_ended &&
        text_equal(line->argv[line->next], "--")) {
        line->flags_ended = true;
        line->next++;
    }
    if (line->next >= line->count)
        return false;
    *out = (token){0};
    const char *text = line->argv[line->next++];
    if (line->flags_ended || !read_flag_name(text, out)) {
        out->value = text;
        return true;
    }
    const flag *row = flag_named(out->name);
    out->known = row || setting_find(out->name);
    bool takes_value = row ? row->type != FLAG_SWITCH : out->known;
    if (takes_value && !out->value && line->next < line->count)
        out->value = line->argv[line->next++];
    return true;
}

int arguments_find_command(int argc, char **argv)
{
    cursor line = {.argv = argv, .count = argc, .next = 1};
    /* Only a sibling program knows which of its flags take a value. */
    bool may_be_value = false;
    for (token item; next_token(&line, &item);) {
        failure why;
        if (!item.name[0] && (!may_be_value || command_find(item.value, NULL, &why)))
            return line.next - 1;
        may_be_value = item.name[0] && !item.known && !item.value;
    }
    return 0;
}

unsigned command_settings(const command *self)
{
    return self->handler == command_up ? FOR_ALL : FOR_CLIENT;
}

static bool apply_flag(invocation *call, const token *item)
{
    const flag *own = command_flag(call->command, item->name);
    const setting *shared = setting_find(item->name);
    if (!own && !(shared && (shared->programs & command_settings(call->command)))) {
        return fail(&call->why, KIND_USAGE, "`askq %s` has no flag %s%s", call->command->name,
                    item->name[1] ? "--" : "-", item->name);
    }
    bool is_switch = own && own->type == FLAG_SWITCH;
    if (is_switch == (item->value != NULL)) {
        return fail(&call->why, KIND_USAGE, "--%s %s", item->name,
                    is_switch ? "takes no value" : "needs a value");
    }
    /* A script's unset variable must not turn a command on other databases or another tenant. */
    if (text_in(item->name, NAMES("db", "tenant", "as")) && text_equal(item->value, ""))
        return fail(&call->why, KIND_USAGE, "--%s needs a name, and this one is empty", item->name);
    if (own && text_equal(item->name, "db") && field(call->flags, "db") &&
        text_in(call->command->name, NAMES("ask", "run", "context")))
        return flag_store(flag_named("also"), item->value, call->flags, &call->why);
    if (own)
        return flag_store(own, item->value, call->flags, &call->why);
    if (shared->type == SETTING_SECRET) {
        AUTO_FREE char *variable = setting_variable(shared);
        return fail(&call->why, KIND_USAGE, "other users can read flags, so give this secret in %s",
                    variable);
    }
    call->overrides_settings |= !text_equal(item->name, "home");
    call->names_tenant |= text_equal(item->name, "tenant");
    return setting_override(item->name, item->value, &call->why) ||
           fail(&call->why, KIND_USAGE, "%s", call->why.message);
}

static bool take_arguments(invocation *call, const char *const *words, size_t count)
{
    const command *chosen = call->command;
    size_t required = 0;
    size_t most = 0;
    for (const char *at = chosen->arguments; *at; at += strspn(at, " ")) {
        required += *at != '[';
        most++;
        at += strcspn(at, " ");
    }
    if (count < required)
        return fail(&call->why, KIND_USAGE, "`askq %s` needs %s", chosen->name, chosen->arguments);
    if (count > most) {
        return fail(&call->why, KIND_USAGE,
                    "\"%s\" is one argument too many for `askq %s`; put quotes around text with "
                    "spaces",
                    words[most], chosen->name);
    }
    memcpy(call->arguments, words, count * sizeof *words);
    return true;
}

static bool parse_for_command(invocation *call, cursor line, const char *const *words, size_t count)
{
    call->command = command_find(words[0], words[1], &call->why);
    if (!call->command)
        return false;
    for (token item; next_token(&line, &item);)
        if (item.name[0] && !apply_flag(call, &item))
            return false;
    call->json = field_flag(call->flags, "json");
    if (call->json && field_flag(call->flags, "csv"))
        return fail(&call->why, KIND_USAGE, "choose one of --json and --csv");
    if (!excel_check_flags(call))
        return false;
    size_t name_words = strchr(call->command->name, ' ') ? 2 : 1;
    if (!take_arguments(call, words + name_words, count - name_words))
        return false;
    return settings_load(command_settings(call->command), &call->why) ||
           fail(&call->why, KIND_USAGE, "%s", call->why.message);
}

bool arguments_parse(invocation *call, int argc, char **argv)
{
    const cursor start = {.argv = argv, .count = argc, .next = 1};
    const char *words[WORDS_MAX] = {0};
    size_t count = 0;
    cursor line = start;
    for (token item; next_token(&line, &item);) {
        if (text_in(item.name, NAMES("help", "version"))) {
            call->command = command_find(item.name, NULL, &call->why);
            call->arguments[0] = words[0];
            call->arguments[1] = words[1];
            return true;
        }
        if (!item.name[0] && count < WORDS_MAX)
            words[count++] = item.value;
    }
    if (count == 0) {
        return fail(&call->why, KIND_USAGE,
                    "name a command, such as `askq up` or `askq ask -d NAME \"question\"`");
    }
    return parse_for_command(call, start, words, count);
}
