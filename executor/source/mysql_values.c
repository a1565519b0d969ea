#include "executor/source/mysql_values.h"
#include "common/memory.h"
#include "common/text.h"
#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { BINARY_CHARSET = 63, USUAL_BYTES = 256, FLOAT_DIGITS_MAX = 9 };

typedef struct {
    column_type type;
    my_bool is_null;
    my_bool is_cut;
    unsigned long size;
    union {
        uint64_t integer;
        float single;
        double real;
        MYSQL_TIME time;
        char text[USUAL_BYTES];
    };
} slot;

struct mysql_row {
    MYSQL_STMT *statement;
    MYSQL_RES *metadata;
    MYSQL_FIELD *fields;
    size_t width;
    slot *slots;
    buffer scratch;
    bool is_in_doubt;
};

static MYSQL_BIND bind_of(bound_value *value, MYSQL_TIME *date)
{
    switch (value->type) {
    case BOUND_NULL:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_NULL};
    case BOUND_BOOLEAN:
    case BOUND_INTEGER:
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &value->integer};
    case BOUND_DATE:
        *date = (MYSQL_TIME){.year = (unsigned)strtoul(value->text, NULL, 10),
                             .month = (unsigned)strtoul(value->text + strlen("2024-"), NULL, 10),
                             .day = (unsigned)strtoul(value->text + strlen("2024-01-"), NULL, 10),
                             .time_type = MYSQL_TIMESTAMP_DATE};
        return (MYSQL_BIND){.buffer_type = MYSQL_TYPE_DATE, .buffer = date};
    case BOUND_DECIMAL:
    case BOUND_TEXT:
        break;
    }
    return (MYSQL_BIND){
        .buffer_type = value->type == BOUND_TEXT ? MYSQL_TYPE_STRING : MYSQL_TYPE_NEWDECIMAL,
        .buffer = value->text,
        .buffer_length = strlen(value->text),
    };
}

void *mysql_bind_values(MYSQL_STMT *statement, const bound_values *values)
{
    assert(mysql_stmt_param_count(statement) == values->count);
    MYSQL_TIME *dates = memory_new(values->count, sizeof *dates);
    AUTO_FREE MYSQL_BIND *binds = memory_new(values->count, sizeof *binds);
    for (size_t i = 0; i < values->count; i++)
        binds[i] = bind_of(&values->items[i], &dates[i]);
    if (values->count > 0 && mysql_stmt_bind_param(statement, binds))
        abort(); /* out of memory */
    return dates;
}

/* The column's type, and the form in which to ask for its values. */
static column_type choose_type(const MYSQL_FIELD *field, enum enum_field_types *form)
{
    static const struct {
        enum enum_field_types given, form;
        column_type type;
    } types[] = {
        {MYSQL_TYPE_TINY, MYSQL_TYPE_LONGLONG, COLUMN_INTEGER},
        {MYSQL_TYPE_SHORT, MYSQL_TYPE_LONGLONG, COLUMN_INTEGER},
        {MYSQL_TYPE_INT24, MYSQL_TYPE_LONGLONG, COLUMN_INTEGER},
        {MYSQL_TYPE_LONG, MYSQL_TYPE_LONGLONG, COLUMN_INTEGER},
        {MYSQL_TYPE_LONGLONG, MYSQL_TYPE_LONGLONG, COLUMN_INTEGER},
        {MYSQL_TYPE_YEAR, MYSQL_TYPE_LONGLONG, COLUMN_INTEGER},
        {MYSQL_TYPE_BIT, MYSQL_TYPE_BLOB, COLUMN_INTEGER},
        {MYSQL_TYPE_FLOAT, MYSQL_TYPE_FLOAT, COLUMN_FLOAT},
        {MYSQL_TYPE_DOUBLE, MYSQL_TYPE_DOUBLE, COLUMN_FLOAT},
        {MYSQL_TYPE_NEWDECIMAL, MYSQL_TYPE_BLOB, COLUMN_DECIMAL},
        {MYSQL_TYPE_DATE, MYSQL_TYPE_DATE, COLUMN_DATE},
        {MYSQL_TYPE_DATETIME, MYSQL_TYPE_DATETIME, COLUMN_TIMESTAMP},
        {MYSQL_TYPE_TIMESTAMP, MYSQL_TYPE_DATETIME, COLUMN_TIMESTAMP},
        {MYSQL_TYPE_TIME, MYSQL_TYPE_TIME, COLUMN_OTHER},
        {MYSQL_TYPE_JSON, MYSQL_TYPE_BLOB, COLUMN_TEXT},
        {MYSQL_TYPE_NULL, MYSQL_TYPE_BLOB, COLUMN_TEXT},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].given == field->type) {
            *form = types[i].form;
            return types[i].type;
        }
    *form = MYSQL_TYPE_BLOB;
    return field->charsetnr == BINARY_CHARSET ? COLUMN_BINARY : COLUMN_TEXT;
}

mysql_row *mysql_row_new(MYSQL_STMT *statement)
{
    MYSQL_RES *metadata = mysql_stmt_result_metadata(statement);
    if (!metadata)
        return NULL;
    size_t width = mysql_num_fields(metadata);
    mysql_row *self = NEW(mysql_row);
    *self = (mysql_row){statement, metadata, mysql_fetch_fields(metadata), width,
                        .slots = memory_new(width, sizeof(slot))};
    AUTO_FREE MYSQL_BIND *binds = memory_new(width, sizeof *binds);
    for (size_t i = 0; i < width; i++) {
        slot *each = &self->slots[i];
        binds[i] = (MYSQL_BIND){.buffer = each->text,
                                .buffer_length = sizeof each->text,
                                .length = &each->size,
                                .is_null = &each->is_null,
                                .error = &each->is_cut,
                                .is_unsigned = (self->fields[i].flags & UNSIGNED_FLAG) != 0};
        each->type = choose_type(&self->fields[i], &binds[i].buffer_type);
    }
    if (mysql_stmt_bind_result(statement, binds))
        abort(); /* out of memory */
    return self;
}

void mysql_row_destroy(mysql_row **self)
{
    if (!*self)
        return;
    mysql_free_result((*self)->metadata);
    free((*self)->slots);
    buffer_release(&(*self)->scratch);
    free(*self);
    *self = NULL;
}

size_t mysql_row_width(const mysql_row *self)
{
    return self->width;
}

const char *mysql_row_name(const mysql_row *self, size_t column)
{
    return self->fields[column].name;
}

column_type mysql_row_type(const mysql_row *self, size_t column)
{
    return self->slots[column].type;
}

static cell text_cell(const buffer *text)
{
    return (cell){.kind = CELL_TEXT, .text = text->data, .size = text->size};
}

static cell integer_cell(uint64_t bits, bool is_unsigned, buffer *scratch)
{
    if (!is_unsigned || bits <= INT64_MAX)
        return (cell){.kind = CELL_INTEGER, .integer = (int64_t)bits};
    buffer_printf(scratch, "%" PRIu64, bits);
    return text_cell(scratch);
}

/* A stored BIT comes as its bytes. One that a function gave may come as decimal digits instead, and
 * nothing says which, so it is read in the way that fits its width. */
static cell bit_cell(mysql_row *self, const MYSQL_FIELD *field, const slot *value)
{
    uint64_t most = field->length < 64 ? (UINT64_C(1) << field->length) - 1 : UINT64_MAX;
    uint64_t as_bytes = 0;
    uint64_t as_digits = 0;
    bool has_digits = value->size == 1 || value->text[0] != '0';
    for (size_t i = 0; i < value->size && i < sizeof value->text; i++) {
        unsigned char byte = (unsigned char)value->text[i];
        as_bytes = as_bytes << 8 | byte;
        as_digits = as_digits * 10 + byte - '0';
        has_digits &= isdigit(byte) != 0;
    }
    has_digits &= as_digits <= most;
    bool has_bytes = value->size == (field->length + 7) / 8 && as_bytes <= most;
    bool is_stored = *field->org_name && !(field->flags & BINARY_FLAG);
    self->is_in_doubt |= has_digits && has_bytes && !is_stored;
    return integer_cell(has_digits && !has_bytes ? as_digits : as_bytes, true, &self->scratch);
}

bool mysql_row_is_in_doubt(const mysql_row *self)
{
    return self->is_in_doubt;
}

/* The number with the fewest digits that is stored as the same FLOAT: 0.1, not 0.10000000149. */
static double widen(float single)
{
    char text[32];
    for (int digits = 1; digits <= FLOAT_DIGITS_MAX; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, (double)single);
        if (strtof(text, NULL) == single)
            break;
    }
    return strtod(text, NULL);
}

static cell time_cell(const slot *value, buffer *out)
{
    const MYSQL_TIME *time = &value->time;
    if (value->type != COLUMN_OTHER)
        buffer_printf(out, "%04u-%02u-%02u", time->year, time->month, time->day);
    if (value->type == COLUMN_DATE)
        return text_cell(out);
    const char *lead = value->type == COLUMN_TIMESTAMP ? "T" : time->neg ? "-" : "";
    buffer_printf(out, "%s%02u:%02u:%02u", lead, time->hour, time->minute, time->second);
    if (time->second_part > 0) {
        buffer_printf(out, ".%06lu", time->second_part);
        while (out->data[out->size - 1] == '0')
            out->size--;
    }
    return text_cell(out);
}

static cell bytes_cell(mysql_row *self, size_t column)
{
    slot *value = &self->slots[column];
    cell out = {.kind = value->type == COLUMN_BINARY ? CELL_BINARY : CELL_TEXT,
                .text = value->text,
                .size = value->size};
    if (out.size > sizeof value->text) {
        MYSQL_BIND whole = {.buffer_type = MYSQL_TYPE_BLOB,
                            .buffer = buffer_reserve(&self->scratch, out.size),
                            .buffer_length = out.size};
        mysql_stmt_fetch_column(self->statement, &whole, (unsigned)column, 0);
        out.text = whole.buffer;
    }
    /* ZEROFILL */
    for (;
         value->type == COLUMN_DECIMAL && out.size > 1 && out.text[0] == '0' && out.text[1] != '.';
         out.size--)
        out.text++;
    return out;
}

cell mysql_row_cell(mysql_row *self, size_t column)
{
    const MYSQL_FIELD *field = &self->fields[column];
    const slot *value = &self->slots[column];
    self->scratch.size = 0;
    if (value->is_null)
        return (cell){.kind = CELL_NULL};
    if (field->type == MYSQL_TYPE_BIT)
        return bit_cell(self, field, value);
    if (value->type == COLUMN_INTEGER)
        return integer_cell(value->integer, field->flags & UNSIGNED_FLAG, &self->scratch);
    if (value->type == COLUMN_FLOAT)
        return (cell){.kind = CELL_FLOAT,
                      .real = field->type == MYSQL_TYPE_FLOAT ? widen(value->single) : value->real};
    if (value->type == COLUMN_DATE || value->type == COLUMN_TIMESTAMP ||
        value->type == COLUMN_OTHER)
        return time_cell(value, &self->scratch);
    return bytes_cell(self, column);
}
