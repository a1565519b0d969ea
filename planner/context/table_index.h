/* Which tables a word speaks of: BM25 over their names, their columns' names and what is written
 * about them. A word is also found inside a run-together name (dimcustomer), and by its
 * abbreviation (cust, acct). */
#pragma once
#include "proto/shape.h"

typedef struct table_index table_index;

typedef enum { PLACE_TABLE_NAME, PLACE_COLUMN_NAME, PLACE_PROSE } word_place;

table_index *table_index_new(size_t table_count);
void table_index_destroy(table_index **self);

/* `text` is one name, or any prose. Tables are added in order, and before the first search. */
void table_index_add(table_index *self, size_t table, word_place place, const char *text);

typedef struct {
    uint32_t table;
    float score;
    float name_share; /* how much of the table's own name the word accounts for */
    bool is_in_name;  /* of the table or of a column, and not only in prose */
} word_hit;

typedef LIST_OF(word_hit) word_hits;

/* The word is folded. With `is_pair` it is two words run together, which only names can hold.
 * The result is borrowed until the next search, so it must not be kept while a fiber waits. */
const word_hits *table_index_find(table_index *self, const char *word, bool is_pair);
