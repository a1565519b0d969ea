#include "executor/profile/names.h"
#include "common/name_words.h"
#include "common/text.h"
#include <ctype.h>
#include <string.h>

enum { NAME_WORDS_MAX = 10, NAMES_PERCENT_MIN = 70, TRIED_MAX = 200 };

/* Not a sentence, an address on the net, or a code, which people copy as it is. */
static bool looks_like_name(const char *value)
{
    size_t letters = 0;
    size_t digits = 0;
    size_t spaces = 0;
    for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
        letters += isalpha(*at) || *at >= 0x80;
        digits += isdigit(*at) != 0;
        spaces += *at == ' ' && at[1] != ' ' && at[1];
    }
    return letters > digits && spaces < NAME_WORDS_MAX && (spaces > 0 || digits == 0) &&
           !strpbrk(value, "@{\\\n") && !strstr(value, "://") && *value != '/';
}

bool names_are_wanted(const catalog_table *entry, const catalog_column *column)
{
    /* Only a column of text has `values`, unless the catalog had no room left for them. */
    bool has_many = column->values.count > 0 || names_are_likely(column);
    if (!has_many || column->is_complete || column->form != STORED_PLAINLY ||
        column->paths.count > 0 || column->labels.count > 0)
        return false;
    for (size_t i = 0; i < entry->foreign_keys.count; i++)
        if (text_list_has(&entry->foreign_keys.items[i].columns, column->name))
            return false;
    const text_list *known = column->values.count > 0 ? &column->values : &column->samples;
    size_t tried = known->count < TRIED_MAX ? known->count : TRIED_MAX;
    size_t names = 0;
    for (size_t i = 0; i < tried; i++)
        names += looks_like_name(known->items[i * known->count / tried]);
    return tried > 0 && names * 100 >= tried * NAMES_PERCENT_MIN;
}

bool names_are_likely(const catalog_column *column)
{
    AUTO_FREE char *words = name_words(column->name);
    return name_holds(words, PHRASES("name", "title", "company", "label", "city", "brand"));
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool names_add(source_catalog *catalog, const catalog_table *entry, const catalog_column *column,
               text_list *names, size_t *budget_bytes)
{
    if (names->count == 0)
        return true;
    qsort((void *)names->items, names->count, sizeof(char *), by_text);
    buffer lines = {0};
    bool fits = true;
    for (size_t i = 0; fits && i < names->count; i++) {
        const char *name = names->items[i];
        if ((i > 0 && text_equal(name, names->items[i - 1])) || strchr(name, '\n'))
            continue;
        fits = lines.size + strlen(name) < *budget_bytes;
        if (fits)
            buffer_printf(&lines, "%s\n", name);
    }
    *budget_bytes -= lines.size;
    *LIST_ADD(&catalog->names) =
        (catalog_names){text_copy(entry->name), text_copy(column->name), buffer_take(&lines)};
    return fits;
}
