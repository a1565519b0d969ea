/* What `askq doctor` and `db add` say of a MySQL account and its connection. */
#pragma once
#include "executor/source/mysql_link.h"

/* Adds the checks `connection`, `role`, `files` and `tls`. */
bool mysql_examine(mysql_link *link, source_call *call, json_t *checks, failure *why);
/* Adds a warning to the call if the account can use the server's files. */
bool mysql_warn_of_account(mysql_link *link, source_call *call, failure *why);
