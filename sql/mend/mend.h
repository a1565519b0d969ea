/* Mends a model's query by rule, where only one reading fits. It is for a query that has failed:
 * the catalog may lack things that the database has. The result must be guarded again. */
#pragma once
#include "proto/catalog.h"

/* A name that the owner hides looks like a mistake, since the catalog lacks it. It must not be
 * turned into another name, or into a string. */
typedef struct {
    bool (*has)(const void *context, const char *name); /* a table's or a column's, in any case */
    const void *context;
} sql_hidden;

typedef struct {
    char *text;
    text_list changes; /* each a phrase in plain words, with no capital and no full stop */
} sql_mended;

/* False, with *out empty, when no rule applies or an unknown name would remain. `hidden` may be
 * NULL. */
bool sql_mend(const char *text, const source_catalog *catalog, const sql_hidden *hidden,
              sql_mended *out);
void sql_mended_release(sql_mended *self);
#define AUTO_MENDED __attribute__((cleanup(sql_mended_release)))
