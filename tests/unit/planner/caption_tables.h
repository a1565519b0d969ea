/* Small results for the tests of captions, written as text. */
#pragma once
#include "common/memory.h"
#include "common/text.h"
#include "proto/table.h"
#include <string.h>

/* A cell in quotes is text, and one that ends in m is an exact decimal. */
static cell cell_from(char *text, column_type *type)
{
    char *end = NULL;
    if (text_equal(text, "NULL"))
        return (cell){.kind = CELL_NULL};
    int64_t integer = strtoll(text, &end, 10);
    if (*text && !*end) {
        *type = COLUMN_INTEGER;
        return (cell){CELL_INTEGER, .integer = integer};
    }
    double real = strtod(text, &end);
    if (*text && !*end) {
        *type = COLUMN_FLOAT;
        return (cell){CELL_FLOAT, .real = real};
    }
    *type = end != text && text_equal(end, "m") ? COLUMN_DECIMAL : COLUMN_TEXT;
    if (*type == COLUMN_DECIMAL || *text == '\'')
        text[strlen(text) - 1] = '\0';
    text += *text == '\'';
    return (cell){CELL_TEXT, .text = text, .size = strlen(text)};
}

/* From "name|n;Ana|2;Bo|1". A last row of "..." makes it a cut result. */
static table *table_from(const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    char *names[8];
    size_t width = 0;
    for (char *header = strsep(&rest, ";"); header;)
        names[width++] = strsep(&header, "|");
    table_builder *builder = table_builder_new(width);
    while (rest && !text_equal(rest, "...")) {
        char *row = strsep(&rest, ";");
        for (size_t column = 0; column < width; column++) {
            column_type type = COLUMN_MIXED;
            cell value = cell_from(strsep(&row, "|"), &type);
            table_builder_set_column(builder, column, names[column], type);
            table_builder_add(builder, value);
        }
    }
    AUTO_BYTES bytes *encoded = table_builder_finish(&builder, rest != NULL);
    failure why;
    return table_open(encoded, &why);
}
