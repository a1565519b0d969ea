#include "executor/source/catalog.h"
#include "common/text.h"
#include <assert.h>
#include <string.h>

catalog_table *catalog_add_table(source_catalog *self, const char *name, const char *sql_name,
                                 const char *kind)
{
    assert(name && sql_name && kind);
    catalog_table *added = LIST_ADD(&self->tables);
    shape_init(&catalog_table_shape, added);
    added->name = text_copy(name);
    added->sql_name = text_copy(sql_name);
    added->kind = text_copy(kind);
    return added;
}

catalog_column *catalog_add_column(catalog_table *entry, const char *name, const char *sql_name,
                                   const char *type)
{
    assert(name && sql_name);
    catalog_column *added = LIST_ADD(&entry->columns);
    shape_init(&catalog_column_shape, added);
    added->name = text_copy(name);
    added->sql_name = text_copy(sql_name);
    added->type = text_copy(type);
    return added;
}

static bool lists_equal(const text_list *left, const text_list *right)
{
    bool equal = left->count == right->count;
    for (size_t i = 0; equal && i < left->count; i++)
        equal = text_equal(left->items[i], right->items[i]);
    return equal;
}

void catalog_add_foreign_key(catalog_table *entry, const text_list *columns,
                             const char *referenced_table, const text_list *references)
{
    for (size_t i = 0; i < entry->foreign_keys.count; i++) {
        const catalog_key *known = &entry->foreign_keys.items[i];
        if (text_equal(known->table, referenced_table) && lists_equal(&known->columns, columns) &&
            lists_equal(&known->references, references))
            return;
    }
    catalog_key *added = LIST_ADD(&entry->foreign_keys);
    text_list_copy(&added->columns, columns);
    added->table = text_copy(referenced_table);
    text_list_copy(&added->references, references);
}

json_t *catalog_skip_notice(const char *name, const char *reason)
{
    return notice_new("table_skipped", "%s is left out, because it cannot be read: %s", name,
                      reason);
}

static void drop_keys_to(catalog_table *entry, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < entry->foreign_keys.count; i++) {
        catalog_key *key = &entry->foreign_keys.items[i];
        if (text_equal(key->table, name))
            shape_release(&catalog_key_shape, key);
        else
            entry->foreign_keys.items[kept++] = *key;
    }
    entry->foreign_keys.count = kept;
}

void catalog_drop_table(source_catalog *self, size_t index, const char *reason, json_t *warnings)
{
    assert(index < self->tables.count);
    catalog_table *dropped = &self->tables.items[index];
    json_array_append_new(warnings, catalog_skip_notice(dropped->name, reason));
    for (size_t i = 0; i < self->tables.count; i++)
        drop_keys_to(&self->tables.items[i], dropped->name);
    shape_release(&catalog_table_shape, dropped);
    self->tables.count--;
    memmove(dropped, dropped + 1, (self->tables.count - index) * sizeof *dropped);
}
