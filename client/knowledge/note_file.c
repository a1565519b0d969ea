#include "client/knowledge/note_file.h"
#include "client/csv.h"
#include "client/records.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>

enum { TITLE_LINES_MAX = 10, IGNORED_NAMES_MAX = 10 };

static const char *next_line(const char *line)
{
    line += strcspn(line, "\r\n");
    return line + (line[0] == '\r' && line[1] == '\n' ? 2 : line[0] != '\0');
}

/* Two of the kind's column names, or one that is all of the first line. */
static bool is_header(const note_kind *kind, const char *line, bool is_first)
{
    size_t cells = 0;
    size_t known = 0;
    for (const char *end = line + strcspn(line, "\r\n"); line < end; cells++) {
        size_t size = strcspn(line, ",;\t|\r\n");
        size_t opening = strspn(line, " \"");
        AUTO_FREE char *name = text_copy_size(line + opening, size - opening);
        for (size_t last = strlen(name); last > 0 && strchr(" \"", name[last - 1]); last--)
            name[last - 1] = '\0';
        known += note_kind_column(kind, name) != NULL;
        line += size + (line + size < end);
    }
    return known >= 2 || (is_first && known == 1 && cells == 1);
}

/* NULL when the text is no table. */
static const char *find_header(const note_kind *kind, const char *text, bool *is_one_column)
{
    text += strspn(text, " \t\r\n");
    for (int i = 0; *text && i <= TITLE_LINES_MAX; i++, text = next_line(text)) {
        if (!is_header(kind, text, i == 0))
            continue;
        *is_one_column = !is_header(kind, text, false);
        return text;
    }
    return NULL;
}

/* Such as the --- under a heading or a table's header. */
static bool is_rule(const char *line)
{
    size_t size = strcspn(line, "\r\n");
    return size >= 3 && strspn(line, "-=*_|: ") == size;
}

/* A Markdown table's rows, as CSV. */
static void append_table_rows(buffer *out, const char *text)
{
    for (; *text; text = next_line(text)) {
        const char *at = text + strspn(text, " ");
        if (*at != '|' || is_rule(at))
            continue;
        buffer_append_char(out, '"');
        for (at++; *at && *at != '\r' && *at != '\n'; at++)
            if (at[0] == '\\' && at[1] == '|')
                buffer_append_char(out, *++at);
            else if (*at == '|' || *at == '"')
                buffer_append_text(out, *at == '|' ? "\",\"" : "\"\"");
            else
                buffer_append_char(out, *at);
        buffer_append_text(out, "\"\n");
    }
}

/* The size of a list item's mark, such as "- " or "12. "; 0 for none. */
static size_t list_mark_size(const char *line)
{
    size_t digits = strspn(line, "0123456789");
    size_t size = 0;
    if (digits > 0 && digits <= 3 && (line[digits] == '.' || line[digits] == ')'))
        size = digits + 1;
    else if (text_starts_with(line, "•"))
        size = strlen("•");
    else if (*line && strchr("-*+", *line))
        size = 1;
    return size > 0 && (line[size] == ' ' || line[size] == '\t') ? size + 1 : 0;
}

static bool is_heading(const char *line)
{
    size_t hashes = strspn(line, "#");
    const char *below = next_line(line);
    bool is_underlined = !list_mark_size(line) && *below == '=' && is_rule(below);
    return (hashes > 0 && line[hashes] == ' ') || is_underlined;
}

static void end_note(json_t *notes, buffer *text)
{
    if (text->size > 0)
        json_array_append_new(notes, json_text(text->data, text->size));
    buffer_release(text);
}

/* Each line is a note, except that a list's item takes in the indented lines below it. */
static json_t *parse_lines(const char *text)
{
    json_t *notes = json_array();
    AUTO_BUFFER buffer note = {0};
    bool in_item = false;
    size_t item_indent = 0;
    for (; *text; text = next_line(text)) {
        size_t indent = strspn(text, " \t");
        const char *line = text + indent;
        size_t mark = list_mark_size(line);
        json_auto_t *words = json_text_trimmed(line + mark, strcspn(line + mark, "\r\n"));
        if (json_string_length(words) == 0)
            continue;
        if (in_item && indent > item_indent && !mark) {
            buffer_printf(&note, " %s", json_string_value(words));
            continue;
        }
        end_note(notes, &note);
        bool is_layout = is_rule(line) || is_heading(line) || text_starts_with(line, "```");
        in_item = mark > 0 && !is_layout;
        item_indent = indent;
        if (!is_layout)
            buffer_append_text(&note, json_string_value(words));
    }
    end_note(notes, &note);
    return notes;
}

static json_t *parse_table(const note_kind *kind, const char *text, failure *why)
{
    const char *names[NOTE_COLUMNS_MAX * NOTE_NAMES_MAX + 1] = {0};
    size_t count = 0;
    for (const note_column *column = kind->columns; column->names[0]; column++)
        for (const char *const *name = column->names; *name; name++)
            names[count++] = *name;
    return csv_parse(text, strlen(text), names, why);
}

static json_t *parse_text(const note_kind *kind, const char *name, const char *text, failure *why)
{
    bool is_one_column = false;
    const char *header = find_header(kind, text, &is_one_column);
    if (header && header[strspn(header, " ")] == '|') {
        AUTO_BUFFER buffer rows = {0};
        append_table_rows(&rows, header);
        return parse_table(kind, buffer_text(&rows), why);
    }
    if (!kind->has_lines || records_named_as_table(name) || (header && !is_one_column))
        return parse_table(kind, text, why);
    return parse_lines(header ? next_line(header) : text);
}

/* Such as {"churned": "no order in 180 days"}, as against one term's record. */
static bool is_dictionary(json_t *record)
{
    const note_kind *glossary = note_kind_of(NOTES_GLOSSARY);
    const char *name;
    json_t *value;
    json_object_foreach (record, name, value) {
        bool is_records_field = note_kind_column(glossary, name) == &glossary->columns[0] ||
                                text_equal(name, "meaning") || text_equal(name, "text");
        if (is_records_field || !(json_is_string(value) || json_is_object(value)))
            return false;
    }
    return json_is_object(record);
}

static void add_dictionary(json_t *records, json_t *dictionary)
{
    const char *term;
    json_t *value;
    json_object_foreach (dictionary, term, value) {
        json_t *record =
            json_is_object(value) ? json_copy(value) : json_pack("{sO}", "meaning", value);
        field_set_text(record, "term", term);
        json_array_append_new(records, record);
    }
}

/* Opens what `list --json` and `db export` print, and a glossary that is one object. */
static json_t *unwrap(note_list list, const json_t *values)
{
    json_t *records = json_array();
    size_t index;
    json_t *value;
    json_array_foreach (values, index, value) {
        json_t *inner = field(value, note_list_name(list));
        json_t *given = json_is_array(inner) || json_is_object(inner) ? inner : value;
        if (given == inner && json_is_array(given))
            json_array_extend(records, given);
        else if (list == NOTES_GLOSSARY && is_dictionary(given))
            add_dictionary(records, given);
        else
            json_array_append(records, given);
    }
    return records;
}

static void warn_of_ignored(const note_kind *kind, const json_t *records, json_t *warnings)
{
    static const char *const expected[] = {"id", "number", "db_id", NULL};
    AUTO_TEXTS text_list ignored = {0};
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        const char *name;
        json_t *value;
        json_object_foreach (record, name, value) {
            if (ignored.count == IGNORED_NAMES_MAX || note_kind_column(kind, name) ||
                text_in(name, expected) || text_list_has(&ignored, name))
                continue;
            text_list_add(&ignored, name);
            json_array_append_new(
                warnings,
                notice_new("unknown_field",
                           "the column \"%.100s\" is not understood, and was left out", name));
        }
    }
}

/* Text that was copied with Markdown's fence round it. The caller frees the result. */
static char *without_fence(const char *text)
{
    const char *start = text + strspn(text, " \t\r\n");
    if (!text_starts_with(start, "```"))
        return text_copy(text);
    start = next_line(start);
    const char *end = strstr(start, "\n```");
    bool closes_last = end && end[strspn(end, "` \t\r\n")] == '\0';
    return closes_last ? text_copy_size(start, (size_t)(end - start)) : text_copy(text);
}

json_t *note_file_records(note_list list, const char *name, const buffer *content, json_t *warnings,
                          failure *why)
{
    const note_kind *kind = note_kind_of(list);
    if (!records_check_encoding(content, why))
        return NULL;
    AUTO_FREE char *text = without_fence(buffer_text(content));
    json_auto_t *values = records_are_json(name, text) ? records_parse_json(text, strlen(text), why)
                                                       : parse_text(kind, name, text, why);
    if (!values)
        return NULL;
    json_t *records = unwrap(list, values);
    warn_of_ignored(kind, records, warnings);
    return records;
}
