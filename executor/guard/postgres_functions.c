#include "executor/guard/postgres_functions.h"
#include "common/json.h"
#include "common/text.h"
#include <string.h>

#include "executor/guard/postgres_builtins.inc"

enum { FIRST_ARITY_BIT = 2, ARITY_MAX = 40 };

/* A binary search in the text itself: an array of pointers would cost every process its pages. */
static bool is_listed(const char *list, size_t size, const char *name)
{
    size_t length = strlen(name);
    for (size_t low = 0, high = size - 1; low < high;) {
        size_t start = low + (high - low) / 2;
        while (start > low && list[start - 1] != ' ')
            start--;
        size_t listed = strcspn(list + start, " ");
        int order = memcmp(name, list + start, length < listed ? length : listed);
        if (order == 0 && length == listed)
            return true;
        if (order < 0 || (order == 0 && length < listed))
            high = start;
        else
            low = start + listed + 1;
    }
    return false;
}

builtin_class postgres_builtin_class(const char *name)
{
    if (is_listed(computing_names, sizeof computing_names, name))
        return BUILTIN_COMPUTES;
    return is_listed(describing_names, sizeof describing_names, name) ? BUILTIN_DESCRIBES
                                                                      : BUILTIN_OTHER;
}

int64_t verdict_refusing(size_t least, size_t most)
{
    int64_t bits = 0;
    for (size_t count = least < ARITY_MAX ? least : ARITY_MAX; count <= most && count <= ARITY_MAX;
         count++)
        bits |= INT64_C(1) << (FIRST_ARITY_BIT + count);
    return bits;
}

static int64_t builtin_verdict(const char *name)
{
    /* With two arguments it runs the second as a query. */
    if (text_equal(name, "ts_rewrite"))
        return VERDICT_ALLOWED | verdict_refusing(2, 2);
    if (postgres_builtin_class(name) != BUILTIN_OTHER)
        return VERDICT_ALLOWED;
    return is_listed(refused_unary_names, sizeof refused_unary_names, name) ? verdict_refusing(1, 1)
                                                                            : 0;
}

static int64_t verdict_in(const json_t *guard, const char *schema, const char *name)
{
    const json_t *known = field(field(field(guard, "functions"), schema), name);
    if (known)
        return json_integer_value(known);
    return text_equal(schema, "pg_catalog") ? builtin_verdict(name) : 0;
}

static int64_t verdict_on_path(const json_t *guard, const char *name)
{
    int64_t verdict = verdict_in(guard, "pg_catalog", name);
    size_t index;
    json_t *schema;
    json_array_foreach (field(guard, "search_path"), index, schema)
        verdict |= verdict_in(guard, json_string_value(schema), name);
    return verdict;
}

static int64_t verdict_with_schema(const json_t *guard, const char *schema, const char *name)
{
    return verdict_in(guard, schema, name) |
           field_integer(field(field(guard, "shadowed"), schema), name, 0);
}

bool postgres_call_is_allowed(const json_t *guard, const char *schema, const char *name,
                              size_t argument_count)
{
    int64_t verdict =
        schema ? verdict_with_schema(guard, schema, name) : verdict_on_path(guard, name);
    return (verdict & VERDICT_ALLOWED) &&
           !(verdict & verdict_refusing(argument_count, argument_count));
}

bool postgres_refuses_any(const json_t *guard, const char *name)
{
    return verdict_on_path(guard, name) & verdict_refusing(0, ARITY_MAX);
}

bool postgres_field_may_call(const json_t *guard, const char *name, bool on_row)
{
    return verdict_on_path(guard, name) & (on_row ? VERDICT_TAKES_ROW : verdict_refusing(1, 1));
}
