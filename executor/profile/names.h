/* Gathers the names of people, firms and things, which a question may spell in its own way. */
#pragma once
#include "proto/catalog.h"

enum {
    NAME_MAX_SIZE = 120,
    NAMES_PER_COLUMN_MAX = 200000,
    NAMES_CATALOG_BYTES = 8 << 20,
};

/* Whether a sampled column holds names, and more of them than it lists. */
bool names_are_wanted(const catalog_table *entry, const catalog_column *column);
/* Whether its own name says so too. Such columns are served first. */
bool names_are_likely(const catalog_column *column);

/* Adds the column's names to the catalog, each once, until *budget_bytes is spent. False if it is.
 */
bool names_add(source_catalog *catalog, const catalog_table *entry, const catalog_column *column,
               text_list *names, size_t *budget_bytes);
