/* A PostgreSQL database's unique keys, checks, view definitions and comments on schemas. */
#pragma once
#include "executor/source/postgres_link.h"

/* What a catalog calls a relation of postgres_read_relations. The caller frees it. */
char *postgres_catalog_name(const json_t *relation);
/* By the relation's `place`, which holds until a table is dropped. NULL if the catalog omits it. */
catalog_table *postgres_entry_of(const source_catalog *catalog, const json_t *relation);

bool postgres_read_declared(postgres_link *link, source_call *call, const json_t *relations,
                            source_catalog *catalog, failure *why);
