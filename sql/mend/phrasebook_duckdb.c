/* DuckDB has most of what PostgreSQL has, and much of MySQL and SQLite. */
#include "sql/mend/phrasebook.h"

static const call_phrase calls[] = {
    {"getdate", 0, "now()"},
    {"sysdate", 0, "now()"},
    {"curdate", 0, "CURRENT_DATE"},
    {"julianday", 1, "(epoch(CAST(@1 AS TIMESTAMP)) / 86400 + 2440587.5)"},
    {"unixepoch", 1, "epoch(@1)"},
    {"unix_timestamp", 1, "epoch(@1)"},
    {"from_unixtime", 1, "to_timestamp($1)"},
    {"nvl", 2, "coalesce($1, $2)"},
    {"isnull", 2, "coalesce($1, $2)"},
    {"iif", 3, "if($1, $2, $3)"},
    {"charindex", 2, "strpos($2, $1)"},
    {"locate", 2, "strpos($2, $1)"},
    {"total", 1, "coalesce(sum($D$1), 0)"},
    {"rand", 0, "random()"},
    /* Its own divide() drops the fraction, which is never what a model means. */
    {"divide", 2, "(#1 / #2)"},
    {0},
};

static const word_phrase words[] = {
    {"MINUS", "EXCEPT"},
    {"SEPARATOR", ","},
    {0},
};

static const cast_phrase casts[] = {
    {"unsigned", "CAST($1 AS BIGINT)", false},
    {0},
};

#define ELAPSED(unit) "date_sub('" unit "', @1, @2)"
#define UNIT(unit)                                                                                 \
    {                                                                                              \
        unit, unit "(@1)", "date_trunc('" unit "', @1)", NULL, ELAPSED(unit)                       \
    }

static const unit_phrase units[] = {
    UNIT("year"),
    UNIT("quarter"),
    UNIT("month"),
    UNIT("week"),
    {"day", "day(@1)", "date_trunc('day', @1)", "date_diff('day', @1, @2)", ELAPSED("day")},
    UNIT("hour"),
    UNIT("minute"),
    UNIT("second"),
    {0},
};

static const char *const own_calls[] = {
    "year",       "quarter",   "month",     "week",     "day",      "dayofmonth", "dayofyear",
    "hour",       "minute",    "second",    "epoch",    "extract",  "date_part",  "datepart",
    "date_trunc", "datetrunc", "date_diff", "date_add", "strftime", NULL,
};

const phrasebook phrasebook_duckdb = {
    .dialect = "duckdb",
    .calls = calls,
    .words = words,
    .casts = casts,
    .units = units,
    .own_calls = own_calls,
    .formats = FORMAT_STRFTIME,
    .format_pattern = "strftime(@1, $2)",
    .regexp_pattern = "regexp_matches($1, $2)",
    .has_date_types = true,
    .lacks_limit_comma = true,
};
