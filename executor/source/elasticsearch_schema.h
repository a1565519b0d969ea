/* Elasticsearch's field capabilities, as a catalog. */
#pragma once
#include "proto/catalog.h"

/* Adds a table for each index and data stream in a _field_caps reply that was asked to include
 * unmapped fields. */
bool elasticsearch_schema_read(const json_t *reply, source_catalog *catalog, failure *why);
