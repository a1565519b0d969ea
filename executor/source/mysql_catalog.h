/* A MySQL source's catalog: the visible tables of its database, their keys, and samples of their
 * rows. */
#pragma once
#include "executor/guard/access.h"
#include "executor/source/mysql_link.h"

bool mysql_fill_catalog(mysql_link *link, source_call *call, access_rules *rules,
                        source_catalog *catalog, failure *why);
/* A digest of the database's columns. The caller frees it; NULL on failure. */
char *mysql_read_fingerprint(mysql_link *link, source_call *call, failure *why);
