#include "planner/context/columns.h"
#include "common/memory.h"
#include "common/text.h"
#include "planner/context/stems.h"
#include "planner/context/words.h"
#include "planner/excerpt.h"
#include <ctype.h>

enum {
    WHOLE_CATEGORY_MAX = 6,
    CATEGORY_SAMPLES = 2,
    LABEL_MAX_BYTES = 30,
    TOKEN_MIN_BYTES = 12,
    IDLE_ROWS_MIN = 3,
    INNER_STEM_MIN_BYTES = 5,
};

int64_t count_or(int64_t count, int64_t fallback)
{
    return count == COUNT_UNKNOWN ? fallback : count;
}

bool column_is_numeric(const catalog_column *column)
{
    static const char *const types[] = {"int",     "real", "float", "double", "numeric",
                                        "decimal", "long", "bool",  NULL};
    static const char *const lookalikes[] = {"interval", "point", NULL};
    const char *type = or_empty(column->type);
    return contains_any(type, types) && !contains_any(type, lookalikes);
}

bool column_in_primary_key(const schema_table *table, const catalog_column *column)
{
    return text_list_has(&table->entry->primary_key, column->name);
}

bool column_is_key(const schema_table *table, const catalog_column *column)
{
    for (size_t i = 0; i < table->entry->foreign_keys.count; i++) {
        const catalog_key *key = &table->entry->foreign_keys.items[i];
        if (!key->is_inferred && text_list_has(&key->columns, column->name))
            return true;
    }
    return column_in_primary_key(table, column);
}

bool column_is_idle(const schema_table *table, const catalog_column *column)
{
    int64_t rows = table->entry->row_count;
    if (rows < IDLE_ROWS_MIN || column->is_secret || column_is_key(table, column))
        return false;
    return column->null_count == rows || (column->null_count == 0 && column->distinct_count == 1);
}

const char *column_sql_name(const schema_table *table, const char *name)
{
    const catalog_column *column = table ? catalog_find_column(table->entry, name) : NULL;
    return column ? column->sql_name : name;
}

/* As "custom", the stem of customer, is in dimcustomer, and "hot list" in vwhotlist. */
static bool holds_stems(const char *word, const char *stems)
{
    for (const char *at = stems; *at; at += *at == ' ') {
        size_t size = strcspn(at, " ");
        const char *found = memmem(word, strlen(word), at, size);
        at += size;
        size_t next = *at ? strcspn(at + 1, " ") : 0;
        if (found && size >= INNER_STEM_MIN_BYTES)
            return true;
        if (found && next > 0 && size + next > INNER_STEM_MIN_BYTES &&
            strncmp(found + size, at + 1, next) == 0)
            return true;
    }
    return false;
}

bool name_is_asked(const char *name, const char *stems)
{
    AUTO_FREE char *words = words_split_names(name);
    char *rest = words;
    for (const char *word; (word = words_next(&rest));) {
        if (word_weight(word) == 0)
            continue;
        AUTO_FREE char *stem = stems_of(word);
        if (stems_hold(stems, stem, 0) || holds_stems(word, stems))
            return true;
    }
    return false;
}

bool column_has_telling_cells(const catalog_column *column)
{
    for (size_t i = 1; i < column->cells.count; i++)
        if (!text_equal(column->cells.items[i], column->cells.items[0]))
            return true;
    return false;
}

size_t table_code_rows(const catalog_table *table)
{
    for (size_t i = 0; i < table->columns.count; i++)
        if (column_has_telling_cells(&table->columns.items[i]))
            return table->columns.items[i].cells.count;
    return 0;
}

text_list column_known_values(const catalog_column *column, size_t most)
{
    const text_list *const lists[] = {&column->samples, &column->values};
    text_list known = {0};
    for (size_t l = 0; l < COUNT_OF(lists); l++)
        for (size_t i = 0; i < lists[l]->count && known.count < most; i++)
            if (!text_list_has(&known, lists[l]->items[i]))
                text_list_add(&known, lists[l]->items[i]);
    return known;
}

/* Many databases declare no keys. */
static bool is_named_as_key(const catalog_column *column)
{
    AUTO_FREE char *words = words_split_names(column->name);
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

static bool are_labels(const text_list *values)
{
    for (size_t i = 0; i < values->count; i++) {
        const char *value = values->items[i];
        if (strlen(value) > LABEL_MAX_BYTES || is_opaque(value))
            return false;
    }
    return true;
}

static size_t count_telling_values(const schema_table *table, const catalog_column *column)
{
    AUTO_TEXTS text_list known = column_known_values(column, WHOLE_CATEGORY_MAX);
    if (known.count == 0)
        return 0;
    if (is_date(known.items[0]))
        return 1;
    if (column_is_numeric(column) || column_is_key(table, column) || is_named_as_key(column) ||
        !are_labels(&known))
        return 0;
    int64_t distinct = count_or(column->distinct_count, (int64_t)known.count);
    int64_t filled = count_or(table->entry->row_count, INT32_MAX) - count_or(column->null_count, 0);
    if (2 * distinct > filled)
        return 0;
    return distinct <= WHOLE_CATEGORY_MAX ? WHOLE_CATEGORY_MAX : CATEGORY_SAMPLES;
}

bool column_is_small_category(const schema_table *table, const catalog_column *column)
{
    return count_telling_values(table, column) == WHOLE_CATEGORY_MAX;
}

text_list column_telling_values(const schema_table *table, const catalog_column *column)
{
    return column_known_values(column, count_telling_values(table, column));
}
