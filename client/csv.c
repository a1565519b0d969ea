#include "client/csv.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

enum { TITLE_ROWS_MAX = 10 };

typedef struct {
    const char *at;
    const char *end;
    char delimiter;
    size_t line;
} scanner;

static bool take(scanner *self, char wanted)
{
    if (self->at == self->end || *self->at != wanted)
        return false;
    self->at++;
    return true;
}

static bool take_line_end(scanner *self)
{
    bool carriage_return = take(self, '\r');
    if (!take(self, '\n') && !carriage_return)
        return false;
    self->line++;
    return true;
}

static bool read_quoted(scanner *self, buffer *text, failure *why)
{
    size_t first_line = self->line;
    while (self->at < self->end)
        if (take_line_end(self))
            buffer_append_char(text, '\n');
        else if (!take(self, '"'))
            buffer_append_char(text, *self->at++);
        else if (take(self, '"'))
            buffer_append_char(text, '"');
        else
            return true;
    return fail(why, KIND_INVALID_REQUEST, "line %zu: a quote is opened and never closed",
                first_line);
}

static bool at_cell_end(const scanner *self)
{
    return self->at == self->end || *self->at == self->delimiter || *self->at == '\r' ||
           *self->at == '\n';
}

json_t *json_text_trimmed(const char *text, size_t size)
{
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    for (; size > 0 && isspace((unsigned char)*text); size--)
        text++;
    return json_text(text, size);
}

static json_t *read_cell(scanner *self, failure *why)
{
    AUTO_BUFFER buffer text = {0};
    while (take(self, ' ')) {
    }
    bool quoted = take(self, '"');
    if (quoted && !read_quoted(self, &text, why))
        return NULL;
    for (; !at_cell_end(self); self->at++) {
        if (quoted && *self->at != ' ') {
            fail(why, KIND_INVALID_REQUEST,
                 "line %zu: text follows a closing quote; write a quote inside a cell twice",
                 self->line);
            return NULL;
        }
        buffer_append_char(&text, *self->at);
    }
    return json_text_trimmed(buffer_text(&text), text.size);
}

static json_t *read_row(scanner *self, failure *why)
{
    json_auto_t *row = json_array();
    do {
        if (json_array_append_new(row, read_cell(self, why)) != 0)
            return NULL;
    } while (take(self, self->delimiter));
    take_line_end(self);
    return json_incref(row);
}

/* Puts the row's names in lower case, and counts those that are in `columns`. */
static size_t match_header(json_t *row, const char *const *columns)
{
    size_t matches = 0;
    size_t index;
    json_t *name;
    json_array_foreach (row, index, name) {
        AUTO_FREE char *lower = text_copy(json_string_value(name));
        for (char *letter = lower; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        json_string_set(name, lower);
        matches += text_in(lower, columns);
    }
    return matches;
}

/* Leaves the scanner after the header, with the delimiter that reveals most of `columns`. */
static json_t *find_header(scanner *self, const char *const *columns)
{
    const scanner start = *self;
    json_t *header = NULL;
    size_t most_matches = 0;
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        scanner trial = start;
        trial.delimiter = *delimiter;
        size_t matches = 0;
        for (int rows = 0; rows <= TITLE_ROWS_MAX && matches == 0; rows++) {
            failure ignored;
            json_auto_t *row = read_row(&trial, &ignored);
            matches = match_header(row, columns);
            if (matches > most_matches) {
                most_matches = matches;
                json_decref(header);
                header = json_incref(row);
                *self = trial;
            }
        }
    }
    return header;
}

static bool read_record(scanner *self, const json_t *header, json_t *record, failure *why)
{
    size_t line = self->line;
    json_auto_t *row = read_row(self, why);
    size_t index;
    json_t *value;
    json_array_foreach (row, index, value) {
        if (json_string_length(value) == 0)
            continue;
        if (index >= json_array_size(header)) {
            return fail(why, KIND_INVALID_REQUEST,
                        "line %zu has more cells than the header; put quotes around a cell that "
                        "holds '%c'",
                        line, self->delimiter);
        }
        json_object_set(record, json_string_value(json_array_get(header, index)), value);
    }
    return row != NULL;
}

json_t *csv_parse(const char *text, size_t size, const char *const *columns, failure *why)
{
    scanner input = {.at = text, .end = text + size, .line = 1};
    json_auto_t *header = find_header(&input, columns);
    if (!header) {
        fail(why, KIND_INVALID_REQUEST, "no header row has a column named \"%s\"", columns[0]);
        return NULL;
    }
    json_auto_t *records = json_array();
    while (input.at < input.end) {
        json_auto_t *record = json_object();
        if (!read_record(&input, header, record, why))
            return NULL;
        if (json_object_size(record) > 0)
            json_array_append(records, record);
    }
    return json_incref(records);
}
