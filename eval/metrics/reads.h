/* The tables and columns of a catalog that a query reads. A * reads them all. */
#pragma once
#include "proto/catalog.h"

typedef struct {
    const catalog_table *table;
    const catalog_column *column; /* NULL for the table itself */
} one_read;

/* Borrows from the catalog. Start from {0}. */
typedef LIST_OF(one_read) read_list;

/* Adds `entry`, and `column` of it. Either may be NULL. */
void reads_add(read_list *self, const catalog_table *entry, const catalog_column *column);
/* Whether it reads the column, or with NULL the table. */
bool reads_have(const read_list *self, const catalog_table *entry, const catalog_column *column);
void reads_release(read_list *self);
#define AUTO_READS __attribute__((cleanup(reads_release)))
