/* Finds the stored values that a question names, whatever their case or accents. */
#pragma once
#include "proto/catalog.h"

enum { VALUE_MATCHES_MAX = 48 };

typedef struct value_index value_index;

/* All borrowed from the catalog. */
typedef struct {
    size_t table;
    const catalog_column *column;
    const char *value;
} value_match;

typedef struct {
    value_match items[VALUE_MATCHES_MAX];
    size_t count;
} value_matches;

/* The catalog must outlive the index. NULL gives an empty index. */
value_index *value_index_new(const source_catalog *catalog);
void value_index_destroy(value_index **self);

/* The longest matches come first. */
void value_index_match(const value_index *self, const char *question, value_matches *found);
