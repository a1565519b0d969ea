#include "planner/context/columns.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include <ctype.h>

enum {
    WHOLE_CATEGORY_MAX = 6,
    CATEGORY_SAMPLES = 2,
    LABEL_MAX_BYTES = 30,
    TOKEN_MIN_BYTES = 12,
};

bool list_has(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(json_string_value(json_array_get(list, i)), text))
            return true;
    return false;
}

bool column_is_numeric(const json_t *column)
{
    static const char *const types[] = {"int",     "real", "float", "double", "numeric",
                                        "decimal", "long", "bool",  NULL};
    static const char *const lookalikes[] = {"interval", "point", NULL};
    const char *type = field_text_or(column, "type", "");
    return contains_any(type, types) && !contains_any(type, lookalikes);
}

bool column_in_primary_key(const schema_table *table, const json_t *column)
{
    return list_has(field(table->entry, "primary_key"), field_text(column, "name"));
}

bool column_is_key(const schema_table *table, const json_t *column)
{
    const json_t *keys = field(table->entry, "foreign_keys");
    for (size_t i = 0; i < json_array_size(keys); i++)
        if (list_has(field(json_array_get(keys, i), "columns"), field_text(column, "name")))
            return true;
    return column_in_primary_key(table, column);
}

json_t *column_known_values(const json_t *column, size_t most)
{
    static const char *const lists[] = {"samples", "values"};
    json_t *known = json_array();
    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        const json_t *values = field(column, lists[l]);
        for (size_t i = 0; i < json_array_size(values) && json_array_size(known) < most; i++) {
            json_t *value = json_array_get(values, i);
            if (json_is_string(value) && !list_has(known, json_string_value(value)))
                json_array_append(known, value);
        }
    }
    return known;
}

/* Many databases declare no keys. */
static bool is_named_as_key(const json_t *column)
{
    AUTO_FREE char *words = words_split_names(field_text_or(column, "name", ""));
    return words_contain(words, "id") || words_contain(words, "uuid") ||
           words_contain(words, "guid");
}

/* Such as a hash or rec0Si5cQ4rJRVzd6: one long word, with digits among its letters. */
static bool is_opaque(const char *value)
{
    size_t digit_runs = 0;
    for (const char *at = value; *at; at++)
        digit_runs += isdigit((unsigned char)at[0]) && isalpha((unsigned char)at[1]);
    return strlen(value) >= TOKEN_MIN_BYTES && !strchr(value, ' ') && digit_runs > 1;
}

/* Three numbers, such as 2024-03-14 or 3/14/24, with or without a time. */
static bool is_date(const char *value)
{
    int size = 0;
    sscanf(value, "%*4[0-9]%*1[-/.]%*2[0-9]%*1[-/.]%*4[0-9]%n", &size);
    return size > 0 && strchr(" T", value[size]);
}

static bool are_labels(const json_t *values)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *value = json_string_value(json_array_get(values, i));
        if (strlen(value) > LABEL_MAX_BYTES || is_opaque(value))
            return false;
    }
    return true;
}

static size_t count_telling_values(const schema_table *table, const json_t *column)
{
    json_auto_t *known = column_known_values(column, WHOLE_CATEGORY_MAX);
    if (json_array_size(known) == 0)
        return 0;
    if (is_date(json_string_value(json_array_get(known, 0))))
        return 1;
    if (column_is_numeric(column) || column_is_key(table, column) || is_named_as_key(column) ||
        !are_labels(known))
        return 0;
    int64_t distinct = field_integer(column, "distinct_count", (int64_t)json_array_size(known));
    int64_t filled = field_integer(table->entry, "row_count", INT32_MAX) -
                     field_integer(column, "null_count", 0);
    if (2 * distinct > filled)
        return 0;
    return distinct <= WHOLE_CATEGORY_MAX ? WHOLE_CATEGORY_MAX : CATEGORY_SAMPLES;
}

json_t *column_telling_values(const schema_table *table, const json_t *column)
{
    return column_known_values(column, count_telling_values(table, column));
}
