/* A small catalog, the same in each dialect. */
#pragma once
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/catalog.h"
#include "sql/edit.h"
#include <string.h>

#define AUTO_CATALOG __attribute__((cleanup(catalog_release)))

/* `columns` is "name type,name type". The first is the primary key, and a type that ends in ? is
 * nullable. */
static inline catalog_table *store_table(source_catalog *catalog, const char *name,
                                         const char *columns)
{
    catalog_table *entry = LIST_ADD(&catalog->tables);
    entry->name = text_copy(name);
    entry->sql_name = text_equal(name, "group") ? sql_quote(name, '"') : text_copy(name);
    AUTO_FREE char *list = text_copy(columns);
    char *rest = list;
    for (char *item; (item = strsep(&rest, ","));) {
        char *type = strrchr(item, ' ');
        *type++ = '\0';
        *LIST_ADD(&entry->columns) = (catalog_column){
            .name = text_copy(item),
            .sql_name = strpbrk(item, " ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? sql_quote(item, '"')
                                                                     : text_copy(item),
            .type = text_copy_size(type, strcspn(type, "?")),
            .nullable = strchr(type, '?') != NULL,
            .null_count = COUNT_UNKNOWN,
        };
    }
    text_list_add(&entry->primary_key, entry->columns.items[0].name);
    return entry;
}

static inline void store_key(catalog_table *entry, const char *column, const char *target,
                             const char *reference)
{
    catalog_key *key = LIST_ADD(&entry->foreign_keys);
    text_list_add(&key->columns, column);
    key->table = text_copy(target);
    text_list_add(&key->references, reference);
}

static inline source_catalog store_catalog(const char *language)
{
    source_catalog catalog = {.dialect = text_copy(language)};
    catalog_table *entry = store_table(
        &catalog, "customers", "id integer,name text,country text,fname text,region_id integer?");
    text_list_add(&catalog_find_column(entry, "country")->samples, "County");
    store_key(entry, "region_id", "regions", "region_id");
    store_table(&catalog, "regions",
                "region_id integer,zone text,Tax Rate (%) real,HeadOffice text");
    entry = store_table(&catalog, "orders",
                        "id integer,customer_id integer,total real,status text,ordered_on date,"
                        "shipped_on date?,seen integer,due text");
    catalog_find_column(entry, "seen")->form = STORED_EPOCH_SECONDS;
    catalog_find_column(entry, "due")->form = STORED_OTHER_DATE;
    store_key(entry, "customer_id", "customers", "id");
    store_table(&catalog, "products", "id integer,name text,price real");
    entry = store_table(&catalog, "items",
                        "line integer,order_id integer,product_id integer,quantity integer");
    store_key(entry, "order_id", "orders", "id");
    store_key(entry, "product_id", "products", "id");
    entry = store_table(&catalog, "trips", "trip integer,source integer,target integer");
    store_key(entry, "source", "regions", "region_id");
    store_key(entry, "target", "regions", "region_id");
    store_table(&catalog, "group", "code integer");
    return catalog;
}
