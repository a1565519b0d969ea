/* The rules for dates write PostgreSQL's to_timestamp(), casts and intervals, which the next round
 * turns into MySQL's by these rows. */
#include "sql/mend/phrasebook.h"

static const call_phrase calls[] = {
    {"getdate", 0, "now()"},
    {"today", 0, "curdate()"},
    {"julianday", 1, "(to_seconds(@1) / 86400e0 + 1721059.5)"},
    {"unixepoch", 1, "unix_timestamp(@1)"},
    {"to_timestamp", 1, "from_unixtime($1)"},
    {"nvl", 2, "coalesce($1, $2)"},
    {"isnull", 2, "coalesce($1, $2)"},
    {"iif", 3, "if($1, $2, $3)"},
    {"max", 2, "greatest($1, $2)"},
    {"min", 2, "least($1, $2)"},
    {"len", 1, "char_length($1)"},
    {"strpos", 2, "instr($1, $2)"},
    {"charindex", 2, "locate($1, $2)"},
    {"total", 1, "coalesce(sum($D$1), 0)"},
    {"random", 0, "rand()"},
    {"divide", 2, "(#1 / #2)"},
    {"multiply", 2, "(#1 * #2)"},
    {"subtract", 2, "(#1 - #2)"},
    {0},
};

static const word_phrase words[] = {
    {"MINUS", "EXCEPT"},
    {"==", "="},
    {0},
};

/* DECIMAL with no scale has no fraction here. */
static const cast_phrase casts[] = {
    {"timestamp", "CAST($1 AS DATETIME)", false},
    {"datetime", "CAST($1 AS DATETIME)", true},
    {"date", "CAST($1 AS DATE)", true},
    {"interval", NULL, true},
    {"int", "CAST($1 AS SIGNED)", false},
    {"bigint", "CAST($1 AS SIGNED)", false},
    {"smallint", "CAST($1 AS SIGNED)", false},
    {"numeric", "CAST($1 AS DECIMAL(65, 10))", true},
    {"decimal", "CAST($1 AS DECIMAL(65, 10))", true},
    {"float", "CAST($1 AS DOUBLE)", true},
    {"double p", "CAST($1 AS DOUBLE)", false},
    {"real", "CAST($1 AS DOUBLE)", false},
    {"text", "CAST($1 AS CHAR)", false},
    {"string", "CAST($1 AS CHAR)", false},
    {"varchar", "CAST($1 AS CHAR)", false},
    {0},
};

#define START(format) "CAST(date_format(@1, '" format "') AS DATETIME)"
#define ELAPSED(unit) "timestampdiff(" unit ", @1, @2)"

static const unit_phrase units[] = {
    {"year", "year(@1)", "makedate(year(@1), 1)", NULL, ELAPSED("YEAR")},
    {"quarter", "quarter(@1)", "date(concat(year(@1), '-', 3 * quarter(@1) - 2, '-01'))", NULL,
     NULL},
    {"month", "month(@1)", "date(date_format(@1, '%Y-%m-01'))", NULL, ELAPSED("MONTH")},
    {"week", NULL, "subdate(date(@1), weekday(@1))", NULL, ELAPSED("WEEK")},
    {"day", "day(@1)", "date(@1)", NULL, ELAPSED("DAY")},
    {"hour", "hour(@1)", START("%Y-%m-%d %H:00:00"), NULL, ELAPSED("HOUR")},
    {"minute", "minute(@1)", START("%Y-%m-%d %H:%i:00"), NULL, ELAPSED("MINUTE")},
    {"second", "second(@1)", NULL, NULL, ELAPSED("SECOND")},
    {"dow", "(dayofweek(@1) - 1)", NULL, NULL, NULL},
    {"doy", "dayofyear(@1)", NULL, NULL, NULL},
    {"epoch", "unix_timestamp(@1)", NULL, NULL, NULL},
    {0},
};

static const char *const own_calls[] = {
    "year",        "quarter",       "month",        "week",     "day",
    "dayofmonth",  "dayofyear",     "hour",         "minute",   "second",
    "extract",     "adddate",       "subdate",      "date_add", "date_sub",
    "date_format", "timestampdiff", "timestampadd", "datediff", NULL,
};

const phrasebook phrasebook_mysql = {
    .dialect = "mysql",
    .calls = calls,
    .words = words,
    .casts = casts,
    .units = units,
    .own_calls = own_calls,
    .formats = FORMAT_MYSQL,
    .format_pattern = "date_format(@1, $2)",
    .ilike_pattern = "(lower($1) LIKE lower($2))",
    .has_date_types = true,
    .has_bare_intervals = true,
    .lacks_colon_casts = true,
    .lacks_fetch = true,
};
