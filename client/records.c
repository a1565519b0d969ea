#include "client/records.h"
#include "client/csv.h"
#include "common/file.h"
#include "common/text.h"
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";

static size_t line_at(const char *text, const char *position)
{
    size_t line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

json_t *records_parse_json(const char *text, size_t size, failure *why)
{
    json_auto_t *records = json_array();
    const char *end = text + size;
    for (const char *at = text + strspn(text, blanks); at < end; at += strspn(at, blanks)) {
        json_error_t error;
        json_auto_t *value = json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &error);
        if (!value) {
            fail(why, KIND_INVALID_REQUEST, "line %zu is not valid JSON: %s",
                 line_at(text, at) + (size_t)error.line - 1, error.text);
            return NULL;
        }
        if (json_is_array(value))
            json_array_extend(records, value);
        else
            json_array_append(records, value);
        at += error.position;
    }
    return json_incref(records);
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool records_named_as_table(const char *name)
{
    return has_extension(name, ".csv") || has_extension(name, ".tsv");
}

bool records_are_json(const char *name, const char *text)
{
    char first = text[strspn(text, blanks)];
    return (first == '[' || first == '{') && !has_extension(name, ".txt");
}

bool records_check_encoding(const buffer *content, failure *why)
{
    const char *text = buffer_text(content);
    return (text_is_utf8(text, content->size) && strlen(text) == content->size) ||
           fail(why, KIND_INVALID_REQUEST, "it is not UTF-8 text; save it with the UTF-8 encoding");
}

json_t *records_read(const char *path, const char *const *columns, failure *why)
{
    AUTO_BUFFER buffer content = {0};
    if (!file_read_text(path, RECORDS_MAX_BYTES, &content, why))
        return NULL;
    const char *text = buffer_text(&content);
    json_t *records = NULL;
    if (records_check_encoding(&content, why))
        records = records_are_json(path, text) ? records_parse_json(text, content.size, why)
                                               : csv_parse(text, content.size, columns, why);
    if (!records)
        fail(why, KIND_INVALID_REQUEST, "%s: %s", path, why->message);
    return records;
}
