/* Where the bundled parser's grammar and a server's differ. */
#pragma once
#include "common/failure.h"

/* For a query refused for its syntax or an unknown function: says so in *why if the query uses
 * syntax that is newer than the parser, or may. `server` is a major version, or 0. Returns false.
 */
bool grammar_explain(const char *query, int64_t server, failure *why);
/* A function that is refused, and whose name newer grammars read as SQL/JSON syntax; or NULL. An
 * older server would call it where the parser sees no call. */
const char *grammar_refused_namesake(const json_t *guard);
