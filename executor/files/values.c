#include "executor/files/values.h"
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { US_PER_S = 1000000, S_PER_DAY = 86400 };

typedef __int128 wide_integer;

static const struct {
    duck_type type;
    column_type answer;
    const char *cast;
} known_types[] = {
    {DUCK_BOOLEAN, COLUMN_BOOLEAN, NULL},
    {DUCK_TINYINT, COLUMN_INTEGER, NULL},
    {DUCK_SMALLINT, COLUMN_INTEGER, NULL},
    {DUCK_INTEGER, COLUMN_INTEGER, NULL},
    {DUCK_BIGINT, COLUMN_INTEGER, NULL},
    {DUCK_HUGEINT, COLUMN_INTEGER, NULL},
    {DUCK_UTINYINT, COLUMN_INTEGER, "::BIGINT"},
    {DUCK_USMALLINT, COLUMN_INTEGER, "::BIGINT"},
    {DUCK_UINTEGER, COLUMN_INTEGER, "::BIGINT"},
    {DUCK_UBIGINT, COLUMN_INTEGER, "::HUGEINT"},
    {DUCK_FLOAT, COLUMN_FLOAT, "::VARCHAR::DOUBLE"}, /* 0.1, and not 0.10000000149011612 */
    {DUCK_DOUBLE, COLUMN_FLOAT, NULL},
    {DUCK_DECIMAL, COLUMN_DECIMAL, NULL},
    {DUCK_VARCHAR, COLUMN_TEXT, NULL},
    {DUCK_ENUM, COLUMN_TEXT, "::VARCHAR"},
    {DUCK_BLOB, COLUMN_BINARY, NULL},
    {DUCK_DATE, COLUMN_DATE, NULL},
    {DUCK_TIMESTAMP, COLUMN_TIMESTAMP, NULL},
    {DUCK_TIMESTAMP_S, COLUMN_TIMESTAMP, "::TIMESTAMP"},
    {DUCK_TIMESTAMP_MS, COLUMN_TIMESTAMP, "::TIMESTAMP"},
    {DUCK_TIMESTAMP_NS, COLUMN_TIMESTAMP, "::TIMESTAMP"},
    {DUCK_TIMESTAMP_TZ, COLUMN_TIMESTAMPTZ, NULL},
    {DUCK_INVALID, COLUMN_OTHER, "::VARCHAR"}, /* and any other */
};

static size_t row_of(duck_type type)
{
    size_t row = 0;
    while (known_types[row].type != type && known_types[row].type != DUCK_INVALID)
        row++;
    return row;
}

const char *duck_type_cast(duck_type type)
{
    return known_types[row_of(type)].cast;
}

column_type duck_type_in_answer(duck_type type)
{
    return known_types[row_of(type)].answer;
}

vector_reader vector_reader_for(duck_result *result, size_t column)
{
    duck_logical_type *logical = duck.column_logical_type(result, column);
    vector_reader self = {.type = duck.get_type_id(logical)};
    self.stored = self.type;
    if (self.type == DUCK_DECIMAL) {
        self.stored = duck.decimal_internal_type(logical);
        self.scale = duck.decimal_scale(logical);
    }
    duck.destroy_logical_type(&logical);
    return self;
}

static wide_integer integer_at(const vector_reader *self, size_t row)
{
    if (self->stored == DUCK_TINYINT)
        return ((const int8_t *)self->data)[row];
    if (self->stored == DUCK_SMALLINT)
        return ((const int16_t *)self->data)[row];
    if (self->stored == DUCK_INTEGER)
        return ((const int32_t *)self->data)[row];
    if (self->stored == DUCK_BIGINT)
        return ((const int64_t *)self->data)[row];
    assert(self->stored == DUCK_HUGEINT);
    wide_integer value;
    memcpy(&value, (const char *)self->data + row * sizeof value, sizeof value);
    return value;
}

static cell text_cell(const char *text, size_t size)
{
    return (cell){.kind = CELL_TEXT, .text = text, .size = size};
}

static cell digits_cell(vector_reader *self, wide_integer value)
{
    unsigned __int128 rest = value < 0 ? -(unsigned __int128)value : (unsigned __int128)value;
    char *end = self->text + sizeof self->text;
    char *at = end;
    for (int place = 0; rest > 0 || place <= self->scale; place++, rest /= 10) {
        if (place == self->scale && place > 0)
            *--at = '.';
        *--at = (char)('0' + (int)(rest % 10));
    }
    if (value < 0)
        *--at = '-';
    return text_cell(at, (size_t)(end - at));
}

static cell infinity_cell(bool is_negative)
{
    const char *word = is_negative ? "-Infinity" : "Infinity";
    return text_cell(word, strlen(word));
}

static cell time_cell(vector_reader *self, time_t seconds, int microseconds)
{
    struct tm parts;
    gmtime_r(&seconds, &parts);
    int year = parts.tm_year + 1900;
    char *at = self->text;
    at += sprintf(at, year < 0 || year > 9999 ? "%+05d-%02d-%02d" : "%04d-%02d-%02d", year,
                  parts.tm_mon + 1, parts.tm_mday);
    if (self->type != DUCK_DATE)
        at += sprintf(at, "T%02d:%02d:%02d", parts.tm_hour, parts.tm_min, parts.tm_sec);
    if (microseconds > 0) {
        at += sprintf(at, ".%06d", microseconds);
        while (at[-1] == '0')
            at--;
    }
    if (self->type == DUCK_TIMESTAMP_TZ)
        *at++ = 'Z';
    return text_cell(self->text, (size_t)(at - self->text));
}

static cell date_cell(vector_reader *self, int32_t days)
{
    if (days == INT32_MAX || days == -INT32_MAX)
        return infinity_cell(days < 0);
    return time_cell(self, (time_t)days * S_PER_DAY, 0);
}

static cell timestamp_cell(vector_reader *self, int64_t us)
{
    if (us == INT64_MAX || us == -INT64_MAX)
        return infinity_cell(us < 0);
    int rest = (int)(us % US_PER_S);
    return time_cell(self, us / US_PER_S - (rest < 0), rest < 0 ? rest + US_PER_S : rest);
}

static cell string_cell(const vector_reader *self, size_t row)
{
    const duck_string *value = (const duck_string *)self->data + row;
    const char *inside = (const char *)value + sizeof value->size;
    return (cell){.kind = self->type == DUCK_BLOB ? CELL_BINARY : CELL_TEXT,
                  .text = value->size <= DUCK_INLINE_BYTES ? inside : value->text,
                  .size = value->size};
}

cell vector_cell(vector_reader *self, size_t row)
{
    if (self->validity && !(self->validity[row / 64] >> (row % 64) & 1))
        return (cell){.kind = CELL_NULL};
    switch (self->type) {
    case DUCK_VARCHAR:
    case DUCK_BLOB:
        return string_cell(self, row);
    case DUCK_BOOLEAN:
        return (cell){.kind = CELL_BOOLEAN, .integer = ((const uint8_t *)self->data)[row] != 0};
    case DUCK_DOUBLE:
        return (cell){.kind = CELL_FLOAT, .real = ((const double *)self->data)[row]};
    case DUCK_DATE:
        return date_cell(self, ((const int32_t *)self->data)[row]);
    case DUCK_TIMESTAMP:
    case DUCK_TIMESTAMP_TZ:
        return timestamp_cell(self, ((const int64_t *)self->data)[row]);
    default:
        break;
    }
    wide_integer value = integer_at(self, row);
    if (self->type == DUCK_DECIMAL || value != (int64_t)value)
        return digits_cell(self, value);
    return (cell){.kind = CELL_INTEGER, .integer = (int64_t)value};
}

/* Exactly, unless it has an exponent or is too long. */
static int bind_decimal(duck_statement *statement, size_t mark, const char *text)
{
    enum { DIGITS_MAX = 38 };
    if (strpbrk(text, "eE") || strlen(text) > DIGITS_MAX)
        return duck.bind_double(statement, mark, strtod(text, NULL));
    const char *point = strchr(text, '.');
    duck_decimal decimal = {.scale = point ? (uint8_t)strlen(point + 1) : 0};
    wide_integer value = 0;
    for (const char *at = text; *at; at++) {
        if (*at < '0' || *at > '9')
            continue;
        value = value * 10 + (*at - '0');
        decimal.width++;
    }
    value = *text == '-' ? -value : value;
    decimal.low = (uint64_t)value;
    decimal.high = (int64_t)(value >> 64);
    return duck.bind_decimal(statement, mark, decimal);
}

static int32_t days_of(const char *date)
{
    struct tm parts = {0};
    strptime(date, "%Y-%m-%d", &parts);
    return (int32_t)(timegm(&parts) / S_PER_DAY);
}

bool duck_bind(duck_statement *statement, size_t mark, const bound_value *value)
{
    switch (value->type) {
    case BOUND_NULL:
        return duck.bind_null(statement, mark) == 0;
    case BOUND_BOOLEAN:
        return duck.bind_boolean(statement, mark, value->integer) == 0;
    case BOUND_INTEGER:
        return duck.bind_int64(statement, mark, value->integer) == 0;
    case BOUND_DECIMAL:
        return bind_decimal(statement, mark, value->text) == 0;
    case BOUND_DATE:
        return duck.bind_date(statement, mark, days_of(value->text)) == 0;
    case BOUND_TEXT:
        break;
    }
    return duck.bind_varchar(statement, mark, value->text) == 0;
}
