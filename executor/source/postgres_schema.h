/* Reads a PostgreSQL database's structure, in a fixed number of queries. */
#pragma once
#include "executor/guard/access.h"
#include "executor/source/postgres_link.h"

/* A new object of every relation outside the system's schemas, by OID, or NULL on failure:
 *
 *     {"schema", "name", "sql_name", "kind", "comment", "row_count", "hidden", "partial",
 *      "row_security", "by_person",
 *      "columns": {name: {"sql_name", "type", "category", "nullable", "comment", "enum",
 *                         "readable": by the role, "visible": by the lists}}}
 *
 * A hidden relation is one that the lists or the role's grants keep out, or that is no table of
 * its own, such as a partition. */
json_t *postgres_read_relations(postgres_link *link, source_call *call, access_rules *rules,
                                failure *why);

/* Whether queries are kept to the visible relations, and from the system's catalogs and functions
 * that the guard cannot see into. Under any grant they are, since those would get round a role. */
bool postgres_is_restricted(const postgres_link *link, const access_rules *rules);

/* A digest of all that the guard depends on. The caller frees it; NULL on failure. */
char *postgres_read_fingerprint(postgres_link *link, source_call *call, failure *why);
/* Whether both were taken under the same settings of the role and database. `other` may be NULL. */
bool postgres_same_settings(const char *fingerprint, const char *other);
/* A new catalog `guard` (see guard/postgres.h), which also has `fingerprint`, `timezone`,
 * `text_types` and `shown`, a digest of the visible relations, or NULL on failure. The caller also
 * releases *relations, if it asks for them. */
json_t *postgres_read_guard(postgres_link *link, source_call *call, access_rules *rules,
                            json_t **relations, failure *why);

/* Adds the visible relations to a catalog that has its `guard`, with keys, counts and samples. */
bool postgres_fill_catalog(postgres_link *link, source_call *call, json_t *relations,
                           source_catalog *catalog, failure *why);
