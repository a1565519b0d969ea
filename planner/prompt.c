#include "planner/prompt.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>

enum { PROMPT_FILE_MAX_BYTES = 256 << 10, BYTES_PER_TOKEN = 3 };

/* By file name: a string for each template and an object for each schema. */
static json_t *files;
/* The same, of those that the owner has written. */
static json_t *replacements;

static bool has_extension(const char *name, const char *extension)
{
    return name[0] != '.' && text_equal(strrchr(name, '.'), extension);
}

static bool load_file(json_t *into, const char *folder, const char *name, failure *why)
{
    AUTO_FREE char *path = text_format("%s/%s", folder, name);
    AUTO_BUFFER buffer saved = {0};
    if (!file_read_text(path, PROMPT_FILE_MAX_BYTES, &saved, why))
        return false;
    AUTO_BUFFER buffer text = {0};
    for (size_t i = 0; i < saved.size; i++)
        if (saved.data[i] != '\r')
            buffer_append_char(&text, saved.data[i]);
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        buffer_truncate(&text, text.size - 1);

    if (has_extension(name, ".txt")) {
        field_set_text(into, name, buffer_text(&text));
        return true;
    }
    json_error_t error;
    json_t *schema = json_loads(buffer_text(&text), 0, &error);
    if (!schema)
        return fail(why, KIND_INVALID_REQUEST, "%s is not JSON: %s", path, error.text);
    json_object_set_new(into, name, schema);
    return true;
}

static bool load_folder(json_t *into, const char *folder, failure *why)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return fail(why, KIND_INVALID_REQUEST, "Cannot read the prompts in %s: %s", folder,
                    strerror(errno));
    bool loaded = true;
    for (const struct dirent *entry; loaded && (entry = readdir(listing));)
        if (has_extension(entry->d_name, ".txt") || has_extension(entry->d_name, ".json"))
            loaded = load_file(into, folder, entry->d_name, why);
    closedir(listing);
    return loaded;
}

bool prompts_load(const char *override_folder, failure *why)
{
    files = json_object();
    replacements = json_object();
    AUTO_FREE char *built_in = path_beside_program("../share/askq/prompts");
    if (!load_folder(files, built_in, why) ||
        (override_folder && !load_folder(replacements, override_folder, why)))
        return false;
    json_object_update(files, replacements);
    return true;
}

bool prompt_is_replaced(const char *file_name)
{
    return field(replacements, file_name) != NULL;
}

void prompts_release(void)
{
    json_decref(files);
    json_decref(replacements);
    files = replacements = NULL;
}

static bool is_present(const json_t *value)
{
    return json_is_true(value) || json_string_length(value) > 0;
}

/* Acts on one mark, and returns where the template goes on. */
static const char *apply_mark(buffer *out, const char *mark, const char *rest, const json_t *values)
{
    if (mark[0] == '/')
        return rest;
    if (mark[0] != '#') {
        buffer_append_text(out, field_text_or(values, mark, ""));
        return rest;
    }
    if (is_present(field(values, mark + 1)))
        return rest;
    AUTO_FREE char *closing = text_format("{{/%s}}", mark + 1);
    const char *end = strstr(rest, closing);
    return end ? end : rest;
}

char *prompt_render(const char *name, const json_t *values)
{
    AUTO_FREE char *file_name = text_format("%s.txt", name);
    const char *rest = field_text_or(files, file_name, "");
    buffer out = {0};
    for (;;) {
        const char *open = strstr(rest, "{{");
        const char *close = open ? strstr(open, "}}") : NULL;
        if (!close)
            break;
        buffer_append(&out, rest, (size_t)(open - rest));
        AUTO_FREE char *mark = text_copy_size(open + 2, (size_t)(close - open - 2));
        rest = apply_mark(&out, mark, close + 2, values);
    }
    buffer_append_text(&out, rest);
    return buffer_take(&out);
}

json_t *prompt_schema(const char *name)
{
    AUTO_FREE char *file_name = text_format("%s.json", name);
    return field(files, file_name);
}

void messages_add(json_t *messages, const char *role, const char *content)
{
    json_t *added = json_object();
    field_set_text(added, "role", role);
    field_set_text(added, "content", content);
    json_array_append_new(messages, added);
}

void messages_add_prompt(json_t *messages, const char *role, const char *name, const json_t *values)
{
    AUTO_FREE char *content = prompt_render(name, values);
    messages_add(messages, role, content);
}

void messages_add_dialogue(json_t *messages, const char *name, const json_t *values)
{
    AUTO_FREE char *text = prompt_render(name, values);
    AUTO_BUFFER buffer content = {0};
    const char *role = NULL;
    char *rest = text;
    for (const char *line = ""; line;) {
        line = strsep(&rest, "\n");
        bool is_users = text_equal(line, "[user]");
        if (line && !is_users && !text_equal(line, "[assistant]")) {
            buffer_printf(&content, "%s%s", content.size > 0 ? "\n" : "", line);
            continue;
        }
        if (role)
            messages_add(messages, role, buffer_text(&content));
        role = is_users ? "user" : "assistant";
        buffer_release(&content);
    }
}

char *messages_to_text(const json_t *messages)
{
    buffer out = {0};
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const json_t *each = json_array_get(messages, i);
        buffer_printf(&out, "%s[%s]\n%s", i > 0 ? "\n\n" : "", field_text(each, "role"),
                      field_text(each, "content"));
    }
    return buffer_take(&out);
}

size_t messages_size(const json_t *messages)
{
    size_t size = 0;
    for (size_t i = 0; i < json_array_size(messages); i++)
        size += json_string_length(field(json_array_get(messages, i), "content"));
    return size;
}

int64_t tokens_in_bytes(size_t size)
{
    return (int64_t)((size + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN);
}

size_t bytes_in_tokens(int64_t tokens)
{
    return tokens > 0 ? (size_t)tokens * BYTES_PER_TOKEN : 0;
}
