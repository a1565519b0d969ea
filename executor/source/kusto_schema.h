/* Kusto's description of a database, as a catalog. */
#pragma once
#include "proto/catalog.h"

/* The management command that asks for it. The caller frees it. */
char *kusto_schema_command(const char *database);
/* Adds the tables and materialized views in that command's reply. */
bool kusto_schema_read(const json_t *reply, source_catalog *catalog, failure *why);
