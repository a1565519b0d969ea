#include "executor/source/postgres_values.h"
#include "common/json.h"
#include "common/memory.h"
#include "proto/meaning.h"
#include <ctype.h>
#include <string.h>
#include <time.h>

column_type postgres_column_type(Oid type, const json_t *text_types)
{
    static const struct {
        Oid oid;
        column_type type;
    } builtins[] = {
        {16, COLUMN_BOOLEAN},       /* bool */
        {17, COLUMN_BINARY},        /* bytea */
        {18, COLUMN_TEXT},          /* "char" */
        {19, COLUMN_TEXT},          /* name */
        {20, COLUMN_INTEGER},       /* int8 */
        {21, COLUMN_INTEGER},       /* int2 */
        {23, COLUMN_INTEGER},       /* int4 */
        {25, COLUMN_TEXT},          /* text */
        {26, COLUMN_INTEGER},       /* oid */
        {700, COLUMN_FLOAT},        /* float4 */
        {701, COLUMN_FLOAT},        /* float8 */
        {1042, COLUMN_TEXT},        /* bpchar */
        {1043, COLUMN_TEXT},        /* varchar */
        {1082, COLUMN_DATE},        /* date */
        {1114, COLUMN_TIMESTAMP},   /* timestamp */
        {1184, COLUMN_TIMESTAMPTZ}, /* timestamptz */
        {1700, COLUMN_DECIMAL},     /* numeric */
    };
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (builtins[i].oid == type)
            return builtins[i].type;
    char key[16];
    snprintf(key, sizeof key, "%u", type);
    return field(text_types, key) ? COLUMN_TEXT : COLUMN_OTHER;
}

void postgres_set_meaning(table_builder *rows, size_t column, Oid type, const json_t *guard)
{
    enum { MONEY_OID = 790, INTERVAL_OID = 1186 };
    const char *decimals = field_text(guard, "money_decimals");
    if (type == INTERVAL_OID) {
        table_builder_set_meaning(rows, column, MEANING_INTERVAL);
    } else if (type == MONEY_OID && decimals) {
        char meaning[sizeof MEANING_MONEY "10"];
        (void)snprintf(meaning, sizeof meaning, MEANING_MONEY "%s", decimals);
        table_builder_set_meaning(rows, column, meaning);
    }
}

/* Reads a number and the one character after it. */
static int take_number(const char **at, char *following)
{
    char *end;
    int number = (int)strtol(*at, &end, 10);
    *following = *end;
    *at = *end ? end + 1 : end;
    return number;
}

/* Reads +HH[:MM[:SS]], in seconds east of Greenwich. */
static int take_offset(const char *at)
{
    int sign = *at++ == '-' ? -1 : 1;
    int seconds = 0;
    char following = ':';
    for (int unit = 3600; unit > 0 && following == ':'; unit /= 60)
        seconds += unit * take_number(&at, &following);
    return sign * seconds;
}

/* DateStyle ISO is YYYY-MM-DD[ HH:MM:SS[.F][+ZONE]][ BC], which is not quite ISO 8601. */
static void append_iso(buffer *out, const char *text, column_type type)
{
    struct tm parts = {0};
    char following;
    const char *at = text;
    int year = take_number(&at, &following);
    parts.tm_year = (strstr(text, "BC") ? 1 - year : year) - 1900;
    parts.tm_mon = take_number(&at, &following) - 1;
    parts.tm_mday = take_number(&at, &following);
    int fraction_size = 0;
    if (type != COLUMN_DATE) {
        parts.tm_hour = take_number(&at, &following);
        parts.tm_min = take_number(&at, &following);
        parts.tm_sec = take_number(&at, &following);
        at -= following != '\0';
        fraction_size = (int)strspn(at, ".0123456789");
    }
    if (type == COLUMN_TIMESTAMPTZ && at[fraction_size]) {
        parts.tm_sec -= take_offset(at + fraction_size);
        timegm(&parts); /* carries the seconds over into the other fields */
    }
    year = parts.tm_year + 1900;
    buffer_printf(out, year < 0 || year > 9999 ? "%+05d-%02d-%02d" : "%04d-%02d-%02d", year,
                  parts.tm_mon + 1, parts.tm_mday);
    if (type != COLUMN_DATE)
        buffer_printf(out, "T%02d:%02d:%02d%.*s%s", parts.tm_hour, parts.tm_min, parts.tm_sec,
                      fraction_size, at, type == COLUMN_TIMESTAMPTZ ? "Z" : "");
}

static cell time_cell(const char *text, size_t size, column_type type, buffer *scratch)
{
    enum { DATE_SIZE = sizeof "2024-01-31" - 1 };
    bool is_ordinary = size >= DATE_SIZE && text[4] == '-' && text[size - 1] != 'C';
    bool is_utc = is_ordinary && strcmp(text + size - strlen("+00"), "+00") == 0;
    if (!isdigit((unsigned char)*text)) {
        buffer_append_text(scratch, *text == '-' ? "-Infinity" : "Infinity");
    } else if (is_ordinary && (type != COLUMN_TIMESTAMPTZ || is_utc)) {
        buffer_append(scratch, text, is_utc ? size - strlen("+00") : size);
        buffer_append_text(scratch, is_utc ? "Z" : "");
        if (size > DATE_SIZE)
            scratch->data[DATE_SIZE] = 'T';
    } else {
        append_iso(scratch, text, type);
    }
    return (cell){.kind = CELL_TEXT, .text = scratch->data, .size = scratch->size};
}

static cell binary_cell(const char *text, buffer *scratch)
{
    size_t size = 0;
    unsigned char *decoded = PQunescapeBytea((const unsigned char *)text, &size);
    if (!decoded)
        abort(); /* out of memory */
    buffer_append(scratch, decoded, size);
    PQfreemem(decoded);
    return (cell){.kind = CELL_BINARY, .text = buffer_text(scratch), .size = size};
}

cell postgres_cell(const PGresult *row, int column, column_type type, buffer *scratch)
{
    const char *text = PQgetvalue(row, 0, column);
    size_t size = (size_t)PQgetlength(row, 0, column);
    if (size == 0 && PQgetisnull(row, 0, column))
        return (cell){.kind = CELL_NULL};
    scratch->size = 0;
    switch (type) {
    case COLUMN_BOOLEAN:
        return (cell){.kind = CELL_BOOLEAN, .integer = *text == 't'};
    case COLUMN_INTEGER:
        return (cell){.kind = CELL_INTEGER, .integer = strtoll(text, NULL, 10)};
    case COLUMN_FLOAT:
        return (cell){.kind = CELL_FLOAT, .real = strtod(text, NULL)};
    case COLUMN_BINARY:
        return binary_cell(text, scratch);
    case COLUMN_DATE:
    case COLUMN_TIMESTAMP:
    case COLUMN_TIMESTAMPTZ:
        return time_cell(text, size, type, scratch);
    case COLUMN_DECIMAL:
    case COLUMN_TEXT:
    case COLUMN_OTHER:
    case COLUMN_MIXED:
        break;
    }
    return (cell){.kind = CELL_TEXT, .text = text, .size = size};
}
