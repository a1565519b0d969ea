/* Finds the stored values that a question names, whatever their case, accents or punctuation:
 * whole, or by their rarest words. */
#pragma once
#include "proto/catalog.h"

enum { VALUE_MATCHES_MAX = 48 };

typedef struct value_index value_index;

/* All borrowed from the catalog or the index. */
typedef struct {
    size_t table;
    const catalog_column *column;
    const char *value;
    const catalog_path *path; /* where in a JSON column; otherwise NULL */
    bool is_partial;          /* the question has only some of its words */
} value_match;

typedef struct {
    value_match items[VALUE_MATCHES_MAX];
    size_t count;
    bool has_stray_word; /* one that is not ordinary, and is in no name and no whole match */
} value_matches;

/* The catalog must outlive the index. NULL gives an empty index. */
value_index *value_index_new(const source_catalog *catalog);
void value_index_destroy(value_index **self);

/* The longest matches come first, and partial ones last. */
void value_index_match(const value_index *self, const char *question, value_matches *found);
