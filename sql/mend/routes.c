#include "sql/mend/routes.h"
#include "sql/names.h"
#include <stdlib.h>
#include <strings.h>

/* The tables from which the search goes on. Each costs a pass over the catalog. */
enum { EXPANSIONS_MAX = 200 };

static bool has_columns(const catalog_table *table, const text_list *names)
{
    for (size_t i = 0; i < names->count; i++)
        if (!sql_column_named(table, names->items[i]))
            return false;
    return names->count > 0;
}

static void add_hop(key_hops *hops, const catalog_table *holder, const catalog_key *key,
                    const catalog_table *target, bool is_forward)
{
    if (!target)
        return;
    const text_list *references = key->references.count ? &key->references : &target->primary_key;
    if (references->count != key->columns.count || !has_columns(holder, &key->columns) ||
        !has_columns(target, references))
        return;
    *LIST_ADD(hops) = is_forward ? (key_hop){holder, target, &key->columns, references, true}
                                 : (key_hop){target, holder, references, &key->columns, false};
}

key_hops hops_from(const source_catalog *catalog, const catalog_table *table)
{
    key_hops hops = {0};
    for (size_t i = 0; i < catalog->tables.count; i++) {
        const catalog_table *holder = &catalog->tables.items[i];
        for (size_t position = 0; position < holder->foreign_keys.count; position++) {
            const catalog_key *key = &holder->foreign_keys.items[position];
            if (holder == table)
                add_hop(&hops, holder, key, sql_table_named(catalog, key->table), true);
            if (strcasecmp(key->table, table->name) == 0)
                add_hop(&hops, holder, key, table, false);
        }
    }
    return hops;
}

static bool covers(const text_list *columns, const text_list *key)
{
    for (size_t i = 0; i < key->count; i++)
        if (!text_list_has(columns, key->items[i]))
            return false;
    return key->count > 0;
}

/* SQLite lets a key refer to columns that are not unique. Against a key's direction, that no value
 * has come twice so far is chance, and only a constraint counts. */
bool hop_is_to_one(const key_hop *self)
{
    const catalog_table *to = self->to;
    for (size_t i = 0; i < to->unique_keys.count; i++)
        if (covers(self->to_columns, &to->unique_keys.items[i].columns))
            return true;
    const catalog_column *column = sql_column_named(to, self->to_columns->items[0]);
    return covers(self->to_columns, &to->primary_key) || column->is_unique ||
           (self->is_forward && catalog_is_unique(to, column));
}

void hop_append_condition(buffer *out, const key_hop *self, const char *from, const char *to)
{
    for (size_t i = 0; i < self->from_columns->count; i++)
        buffer_printf(out, "%s%s.%s = %s.%s", i ? " AND " : "", from,
                      sql_column_named(self->from, self->from_columns->items[i])->sql_name, to,
                      sql_column_named(self->to, self->to_columns->items[i])->sql_name);
}

const catalog_table *route_end(const route *self)
{
    return self->length ? self->hops[self->length - 1].to : self->start->table;
}

static void add_route(route_list *routes, route way, const key_hop *hop)
{
    way.hops[way.length++] = *hop;
    for (size_t i = 0; i < routes->count; i++) {
        route *known = &routes->items[i];
        if (route_end(known) == hop->to) {
            known->has_rival |= known->length == way.length;
            return;
        }
    }
    *LIST_ADD(routes) = way;
}

route_list routes_from(const source_catalog *catalog, sql_source *const *sources, size_t count,
                       route_kind kind)
{
    route_list routes = {0};
    for (size_t i = 0; i < count; i++)
        if (sources[i]->table && sources[i]->renames.count == 0)
            *LIST_ADD(&routes) = (route){.start = sources[i]};
    for (size_t i = 0; i < routes.count && i < EXPANSIONS_MAX; i++) {
        if (routes.items[i].length == ROUTE_HOPS_MAX)
            break;
        key_hops hops = hops_from(catalog, route_end(&routes.items[i]));
        for (size_t position = 0; position < hops.count; position++)
            if (kind == ROUTES_ANY || hop_is_to_one(&hops.items[position]))
                add_route(&routes, routes.items[i], &hops.items[position]);
        free(hops.items);
    }
    return routes;
}
