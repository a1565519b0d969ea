/* What a MySQL database declares beside its columns: comments, keys, checks and views. */
#pragma once
#include "executor/source/mysql_link.h"

/* By the relation's `place`. NULL for one that is not in the catalog, and for NULL. */
catalog_table *mysql_entry_of(const source_catalog *catalog, const json_t *relation);
bool mysql_read_declared(mysql_link *link, source_call *call, json_t *relations,
                         source_catalog *catalog, failure *why);
