/* A postgres:// URL: what may be in it, and the connection that it leads to. */
#pragma once
#include "executor/source/driver.h"
#include <libpq-fe.h>

/* A driver's parse_target and confine. */
bool postgres_parse_target(const char *given, char **target, char **password, failure *why);
bool postgres_confine(const char *target, const text_list *folders, failure *why);

/* Blocks, and uses no password, certificate or key of the executor's own. The caller checks the
 * connection's status and finishes it. */
PGconn *postgres_connect(const source_config *config, int timeout_s);
