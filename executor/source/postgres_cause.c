#include "executor/source/postgres_cause.h"
#include "common/memory.h"
#include "common/text.h"

/* The first match wins, and two characters stand for a whole class. */
static const struct {
    const char *state;
    failure_cause cause;
} causes[] = {
    {"42601", CAUSE_SYNTAX},           {"42P01", CAUSE_UNKNOWN_TABLE},
    {"3F000", CAUSE_UNKNOWN_TABLE},    {"42703", CAUSE_UNKNOWN_COLUMN},
    {"42883", CAUSE_UNKNOWN_FUNCTION}, {"42702", CAUSE_AMBIGUOUS_NAME},
    {"42P09", CAUSE_AMBIGUOUS_NAME},   {"42803", CAUSE_GROUPING},
    {"42804", CAUSE_TYPE_MISMATCH},    {"42846", CAUSE_TYPE_MISMATCH},
    {"42725", CAUSE_TYPE_MISMATCH},    {"42501", CAUSE_PERMISSION},
    {"25006", CAUSE_NOT_ALLOWED},      {"21000", CAUSE_TOO_MANY_ROWS},
    {"22012", CAUSE_DIVISION_BY_ZERO}, {"22003", CAUSE_OUT_OF_RANGE},
    {"22008", CAUSE_OUT_OF_RANGE},     {"22", CAUSE_INVALID_VALUE},
    {"55P03", CAUSE_LOCKED},           {"40", CAUSE_BUSY},
    {"53200", CAUSE_TOO_LARGE},        {"53400", CAUSE_TOO_LARGE},
    {"54", CAUSE_TOO_LARGE},           {"42", CAUSE_SYNTAX},
};

failure_cause postgres_cause(const PGresult *error)
{
    /* An operator that does not take its operands has the code of an unknown function. */
    if (text_equal(PQresultErrorField(error, PG_DIAG_SOURCE_FUNCTION), "op_error"))
        return CAUSE_TYPE_MISMATCH;
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (text_starts_with(PQresultErrorField(error, PG_DIAG_SQLSTATE), causes[i].state))
            return causes[i].cause;
    return CAUSE_NONE;
}
