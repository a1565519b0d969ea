#include "executor/files/errors.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/text.h"
#include <string.h>

/* The first row that fits applies. */
static const struct {
    const char *type;
    const char *phrase;
    bool is_in_query; /* else it is in the data, and the message may quote a cell */
    failure_cause cause;
} causes[] = {
    {"Parser", "", true, CAUSE_SYNTAX},
    {"Syntax", "", true, CAUSE_SYNTAX},
    {"Catalog", "Function with name", true, CAUSE_UNKNOWN_FUNCTION},
    {"Catalog", "Table with name", true, CAUSE_UNKNOWN_TABLE},
    {"Catalog", "", true, CAUSE_NONE},
    {"Binder", "Referenced column", true, CAUSE_UNKNOWN_COLUMN},
    {"Binder", "does not have a column named", true, CAUSE_UNKNOWN_COLUMN},
    {"Binder", "does not exist on", true, CAUSE_UNKNOWN_COLUMN},
    {"Binder", "Referenced table", true, CAUSE_UNKNOWN_TABLE},
    {"Binder", "Ambiguous reference", true, CAUSE_AMBIGUOUS_NAME},
    {"Binder", "GROUP BY", true, CAUSE_GROUPING},
    {"Binder", "aggregate", true, CAUSE_GROUPING},
    {"Binder", "cast", true, CAUSE_TYPE_MISMATCH},
    {"Binder", "", true, CAUSE_NONE},
    {"Permission", "", false, CAUSE_PERMISSION},
    {"Conversion", "out of range", false, CAUSE_OUT_OF_RANGE},
    {"Conversion", "", false, CAUSE_INVALID_VALUE},
    {"Out of Range", "", false, CAUSE_OUT_OF_RANGE},
    {"Divide by Zero", "", false, CAUSE_DIVISION_BY_ZERO},
    {"Invalid Input", "More than one row", false, CAUSE_TOO_MANY_ROWS},
    {"Invalid Input", "", false, CAUSE_INVALID_VALUE},
    {"Out of Memory", "", false, CAUSE_TOO_LARGE},
    {"IO", "Could not set lock", false, CAUSE_LOCKED},
};

/* A message is cut at these. Most begin advice for someone at DuckDB's own prompt. */
static const char *const cuts[] = {"\n\tCandidate functions", "\n\nLINE ", "\nPossible ",
                                   "\n\nPossible ", ATTACHED_PREFIX};

static char *first_part(const char *message)
{
    char *part = text_copy(message);
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        char *cut = strstr(part, cuts[i]);
        if (cut)
            *cut = '\0';
    }
    for (char *at = part; (at = strchr(at, '\n'));)
        *at = ' ';
    return part;
}

static bool place_in_query(const json_t *error, const char *query, failure *why)
{
    const char *position = field_text(error, "position");
    long offset = position ? strtol(position, NULL, 10) : -1;
    if (offset >= 0 && (size_t)offset <= strlen(query))
        query_locate(query, offset, why);
    cause_name_at_offset(query, why);
    const char *name = field_text(error, "name");
    if (!*why->name && name && cause_is_missing_object(why))
        cause_name_if_written(query, name, why);
    return false;
}

bool duck_explain(const char *error, const char *query, failure *why)
{
    json_auto_t *parsed = error ? json_loads(error, JSON_ALLOW_NUL, NULL) : NULL;
    const char *plain = error ? error : "DuckDB failed, and gave no reason";
    AUTO_FREE char *message = first_part(field_text_or(parsed, "exception_message", plain));
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (!text_equal(causes[i].type, field_text(parsed, "exception_type")) ||
            !strstr(message, causes[i].phrase))
            continue;
        if (causes[i].cause == CAUSE_TOO_LARGE)
            fail(why, KIND_EXECUTION_FAILED,
                 "the query needs more memory or scratch space than it may have (the settings "
                 "query_memory_mb and file_spill_mb)");
        else
            fail(why, causes[i].is_in_query ? KIND_INVALID_SQL : KIND_EXECUTION_FAILED, "%s",
                 message);
        failure_explain(why, causes[i].cause, NULL);
        return query && causes[i].is_in_query && place_in_query(parsed, query, why);
    }
    return fail(why, KIND_EXECUTION_FAILED, "%s", message);
}
