/* Notes from a dbt project's manifest.json, or its semantic_manifest.json. */
#pragma once
#include "proto/catalog.h"

bool dbt_is_manifest(const json_t *document);
/* Such as "dbt:jaffle_shop". The caller frees it. */
char *dbt_origin(const json_t *manifest);
/* A new object with lists of records, named as in an export. What askq cannot keep adds
 * {"kind", "note", "reason"} to the array `skipped`. */
json_t *dbt_read(json_t *manifest, const source_catalog *catalog, json_t *skipped);
