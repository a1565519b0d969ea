#include "client/records.h"
#include "client/csv.h"
#include "common/file.h"
#include "common/text.h"
#include <string.h>
#include <strings.h>

enum { RECORDS_MAX_BYTES = 64 << 20 };

static const char blanks[] = " \t\r\n";

static size_t line_at(const char *text, const char *position)
{
    size_t line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

static json_t *parse_json(const char *text, size_t size, failure *why)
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

static json_t *parse_lines(const char *text, const char *key)
{
    json_t *records = json_array();
    for (text += strspn(text, blanks); *text; text += strspn(text, blanks)) {
        size_t size = strcspn(text, "\r\n");
        json_array_append_new(records, json_pack("{s:o}", key, json_text_trimmed(text, size)));
        text += size;
    }
    return records;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static json_t *parse(const char *path, const buffer *content, const char *const *columns,
                     const char *line_key, failure *why)
{
    const char *text = buffer_text(content);
    if (!text_is_utf8(text, content->size) || strlen(text) != content->size) {
        fail(why, KIND_INVALID_REQUEST, "it is not UTF-8 text; save it with the UTF-8 encoding");
        return NULL;
    }
    char first = text[strspn(text, blanks)];
    if ((first == '[' || first == '{') && !has_extension(path, ".txt"))
        return parse_json(text, content->size, why);
    if (line_key && !has_extension(path, ".csv") && !has_extension(path, ".tsv"))
        return parse_lines(text, line_key);
    return csv_parse(text, content->size, columns, why);
}

json_t *records_read(const char *path, const char *const *columns, const char *line_key,
                     failure *why)
{
    AUTO_BUFFER buffer content = {0};
    if (!file_read_text(path, RECORDS_MAX_BYTES, &content, why))
        return NULL;
    json_t *records = parse(path, &content, columns, line_key, why);
    if (!records)
        fail(why, KIND_INVALID_REQUEST, "%s: %s", path, why->message);
    return records;
}
