/* What the names of tables and columns say about joins. A column that refers to another has a
 * handle in common with it: `customer` for both orders.billing_customer_id and dim_customers.id. */
#pragma once
#include "proto/catalog.h"

typedef struct {
    char *text;
    int weight; /* a join's is the sum of its two ends' */
} join_handle;

typedef LIST_OF(join_handle) join_handles;

/* The handles by which a unique column may be referred to. */
join_handles join_handles_of_parent(const catalog_table *entry, const catalog_column *column);
/* Those by which a column may refer to another. */
join_handles join_handles_of_child(const catalog_table *entry, const catalog_column *column);
void join_handles_release(join_handles *self);

#define AUTO_HANDLES __attribute__((cleanup(join_handles_release)))
