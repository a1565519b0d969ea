#include "executor/profile/code_tables.h"
#include "common/json.h"
#include "common/name_words.h"
#include "common/text.h"
#include <ctype.h>

enum { CODE_COLUMNS_MAX = 6, LONE_COLUMNS_MAX = 3, USES_PER_CODE_MIN = 2 };

/* A short list of people is not a list of codes, and its rows stay apart. */
static bool is_about_people(const catalog_table *entry)
{
    AUTO_FREE char *title = name_words(entry->name);
    if (name_ends(title,
                  PHRASES("user", "users", "employee", "employees", "staff", "people", "person",
                          "customer", "customers", "clients", "patients", "members", "agents")))
        return true;
    for (size_t i = 0; i < entry->columns.count; i++) {
        AUTO_FREE char *words = name_words(entry->columns.items[i].name);
        if (name_holds(words, PHRASES("email", "phone", "salary", "birth", "firstname", "lastname",
                                      "surname", "username", "login", "address", "gender")))
            return true;
    }
    return false;
}

static bool has_letters(const text_list *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        for (const char *at = cells->items[i]; *at; at++)
            if (isalpha((unsigned char)*at) || (*at & 0x80))
                return true;
    return false;
}

static bool is_named_for_codes(const catalog_table *entry)
{
    static const char *const pieces[] = {"code",   "status", "type",  "kind", "categor",
                                         "reason", "lookup", "level", NULL};
    AUTO_FREE char *table_words = name_words(entry->name);
    AUTO_FREE char *key_words = name_words(entry->columns.items[0].name);
    return name_holds(table_words, pieces) || name_holds(key_words, pieces);
}

/* `uses` is the rows of the largest table that refers to it. */
static bool is_code_table(const catalog_table *entry, int64_t uses)
{
    size_t kept = 0;
    bool has_key = false;
    bool has_label = false;
    for (size_t i = 0; i < entry->columns.count; i++) {
        const catalog_column *column = &entry->columns.items[i];
        if (column->cells.count == 0)
            continue;
        kept++;
        has_key |= catalog_is_unique(entry, column);
        has_label |= has_letters(&column->cells);
    }
    if (kept < 2 || kept > CODE_COLUMNS_MAX || !has_key || !has_label || is_about_people(entry))
        return false;
    if (entry->foreign_keys.count > 0 && kept > LONE_COLUMNS_MAX)
        return false;
    return uses >= entry->row_count * USES_PER_CODE_MIN ||
           (kept <= LONE_COLUMNS_MAX && is_named_for_codes(entry));
}

void code_tables_settle(source_catalog *catalog)
{
    json_auto_t *uses = json_object();
    for (size_t t = 0; t < catalog->tables.count; t++) {
        const catalog_table *child = &catalog->tables.items[t];
        for (size_t i = 0; i < child->foreign_keys.count; i++) {
            const char *parent = child->foreign_keys.items[i].table;
            if (child->row_count > field_integer(uses, parent, 0))
                field_set_integer(uses, parent, child->row_count);
        }
    }
    for (size_t t = 0; t < catalog->tables.count; t++) {
        catalog_table *entry = &catalog->tables.items[t];
        if (is_code_table(entry, field_integer(uses, entry->name, 0)))
            continue;
        for (size_t i = 0; i < entry->columns.count; i++)
            text_list_release(&entry->columns.items[i].cells);
    }
}
