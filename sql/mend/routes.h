/* The tables that keys lead to from those that a query reads. */
#pragma once
#include "common/buffer.h"
#include "sql/query.h"

/* One key, followed in either direction. */
typedef struct {
    const catalog_table *from, *to;
    const text_list *from_columns, *to_columns; /* equally many */
    bool is_forward;                            /* `from` holds the key */
} key_hop;

typedef LIST_OF(key_hop) key_hops;

/* The caller frees `items`. */
key_hops hops_from(const source_catalog *catalog, const catalog_table *table);
/* Whether each row of `from` meets at most one of `to`, so that the join multiplies nothing. */
bool hop_is_to_one(const key_hop *self);
/* Appends `from.a = to.b AND ...`, with these two labels. */
void hop_append_condition(buffer *out, const key_hop *self, const char *from, const char *to);

enum { ROUTE_HOPS_MAX = 3 };

/* A shortest way to one table. */
typedef struct {
    const sql_source *start;
    key_hop hops[ROUTE_HOPS_MAX];
    size_t length;
    bool has_rival; /* another way is as short */
} route;

typedef LIST_OF(route) route_list;
typedef enum { ROUTES_TO_ONE, ROUTES_ANY } route_kind;

/* Shortest first, starting with the `count` sources themselves. The caller frees `items`. */
route_list routes_from(const source_catalog *catalog, sql_source *const *sources, size_t count,
                       route_kind kind);
const catalog_table *route_end(const route *self);
