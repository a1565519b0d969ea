/* Which PostgreSQL functions a query may call.
 *
 * A source's guard has `functions`: for each schema, each name's verdict, which is a union of what
 * holds for its overloads. Built-ins that only compute are in a fixed list instead. `shadowed`
 * has the same form, for the overloads that only a call with a schema can reach. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { BUILTIN_OTHER, BUILTIN_COMPUTES, BUILTIN_DESCRIBES } builtin_class;

/* By the fixed lists, which know nothing of a particular server. */
builtin_class postgres_builtin_class(const char *name);

enum {
    VERDICT_ALLOWED = 1 << 0,   /* some overload may be called */
    VERDICT_TAKES_ROW = 1 << 1, /* a refused one takes a table's row as its only argument */
};

/* The bits for a refused overload that takes from `least` to `most` arguments. */
int64_t verdict_refusing(size_t least, size_t most);

/* These take a source's guard, or NULL for none. `schema` is NULL for a bare name, which must be
 * harmless whichever schema of the search path it ends up in. */

bool postgres_call_is_allowed(const json_t *guard, const char *schema, const char *name,
                              size_t argument_count);
/* Whether any function of this name on the search path is refused. */
bool postgres_refuses_any(const json_t *guard, const char *name);
/* PostgreSQL reads `x.name` as name(x) when x has no such column. Whether that could reach a
 * refused function, for an x that is a row or else of any type. */
bool postgres_field_may_call(const json_t *guard, const char *name, bool on_row);
