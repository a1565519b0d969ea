/* What the errors and warnings of MySQL and MariaDB mean. */
#pragma once
#include "executor/source/call.h"

/* Fills in *why and returns false. `sql` is given when it is the user's own. */
bool mysql_explain(unsigned number, const char *message, const char *sql, failure *why);
/* Whether the connection is of no more use after this error. */
bool mysql_error_is_fatal(unsigned number);
bool mysql_error_is_timeout(unsigned number);

/* Heeds one of a query's warnings. False when it says that the result is not the whole answer.
 * Otherwise it may add to the call's warnings, once for each kind and without quoting data. */
bool mysql_heed_warning(unsigned number, source_call *call, failure *why);
