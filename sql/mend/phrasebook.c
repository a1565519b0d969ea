#include "sql/mend/phrasebook.h"
#include "common/memory.h"
#include "common/text.h"
#include <assert.h>

#define ARITHMETIC_CALLS                                                                           \
    {"divide", 2, "(1.0 * #1 / #2)"}, {"multiply", 2, "(#1 * #2)"},                                \
    {                                                                                              \
        "subtract", 2, "(#1 - #2)"                                                                 \
    }

static const call_phrase sqlite_calls[] = {
    {"now", 0, "datetime('now')"},
    {"getdate", 0, "datetime('now')"},
    {"sysdate", 0, "datetime('now')"},
    {"curdate", 0, "date('now')"},
    {"today", 0, "date('now')"},
    {"last_day", 1, "date(@1, 'start of month', '+1 month', '-1 day')"},
    {"dayofweek", 1, "(strftime('%w', @1) + 1)"},
    {"weekday", 1, "((strftime('%w', @1) + 6) % 7)"},
    {"unix_timestamp", 1, "unixepoch(@1)"},
    {"from_unixtime", 1, "datetime($1, 'unixepoch')"},
    {"to_timestamp", 1, "datetime($1, 'unixepoch')"},
    {"nvl", 2, "coalesce($1, $2)"},
    {"isnull", 2, "coalesce($1, $2)"},
    {"if", 3, "iif($1, $2, $3)"},
    {"greatest", 2, "max($1, $2)"},
    {"greatest", 3, "max($1, $2, $3)"},
    {"least", 2, "min($1, $2)"},
    {"least", 3, "min($1, $2, $3)"},
    {"left", 2, "substr($1, 1, $2)"},
    {"right", 2, "substr($1, -#2, $2)"},
    {"len", 1, "length($1)"},
    {"char_length", 1, "length($1)"},
    {"character_length", 1, "length($1)"},
    {"ucase", 1, "upper($1)"},
    {"lcase", 1, "lower($1)"},
    {"position", 2, "instr($1, $2)"},
    {"strpos", 2, "instr($1, $2)"},
    {"charindex", 2, "instr($2, $1)"},
    {"locate", 2, "instr($2, $1)"},
    {"string_agg", 2, "group_concat($D$1, $2)"},
    {"rand", 0, "(random() / 18446744073709551616.0 + 0.5)"},
    ARITHMETIC_CALLS,
    {0},
};

static const word_phrase sqlite_words[] = {
    {"MINUS", "EXCEPT"},
    {"SEPARATOR", ","},
    {"RLIKE", "REGEXP"},
    {0},
};

/* CAST(x AS DATE) runs in SQLite, and gives the year. */
static const cast_phrase sqlite_casts[] = {
    {"datetime", "datetime(@1)", false},
    {"timestamp", "datetime(@1)", false},
    {"date", "date(@1)", false},
    {"interval", NULL, true},
    {"int", "CAST(round($1) AS INTEGER)", true},
    {"bigint", "CAST(round($1) AS INTEGER)", true},
    {"smallint", "CAST(round($1) AS INTEGER)", true},
    {"numeric", "CAST($1 AS REAL)", true},
    {"decimal", "CAST($1 AS REAL)", true},
    {"float", "CAST($1 AS REAL)", true},
    {"double", "CAST($1 AS REAL)", true},
    {"real", "CAST($1 AS REAL)", true},
    {"text", "CAST($1 AS TEXT)", true},
    {"varchar", "CAST($1 AS TEXT)", true},
    {0},
};

#define SQLITE_PART(letter) "CAST(strftime('%" letter "', @1) AS INTEGER)"
#define SQLITE_YEARS "(strftime('%Y', @2) - strftime('%Y', @1))"
#define SQLITE_MONTHS "(12 * " SQLITE_YEARS " + strftime('%m', @2) - strftime('%m', @1))"
/* One less, toward zero, until the day and the time have come round again. */
#define SQLITE_WHOLE(count, rest)                                                                  \
    "(" count " - (julianday(@2) > julianday(@1) AND strftime('" rest "', @2) < strftime('" rest   \
    "', @1)) + (julianday(@2) < julianday(@1) AND strftime('" rest "', @2) > strftime('" rest      \
    "', @1)))"
#define SQLITE_ELAPSED(seconds) "((unixepoch(@2) - unixepoch(@1)) / " seconds ")"
#define SQLITE_CROSSED(seconds) "(unixepoch(@2) / " seconds " - unixepoch(@1) / " seconds ")"

static const unit_phrase sqlite_units[] = {
    {"year", SQLITE_PART("Y"), "date(@1, 'start of year')", SQLITE_YEARS,
     SQLITE_WHOLE(SQLITE_YEARS, "%m%d%H%M%S")},
    {"quarter", "CAST((strftime('%m', @1) + 2) / 3 AS INTEGER)",
     "date(@1, 'start of month', -((strftime('%m', @1) - 1) % 3) || ' months')", NULL, NULL},
    {"month", SQLITE_PART("m"), "date(@1, 'start of month')", SQLITE_MONTHS,
     SQLITE_WHOLE(SQLITE_MONTHS, "%d%H%M%S")},
    {"week", NULL, "date(@1, '-6 days', 'weekday 1')", NULL, SQLITE_ELAPSED("604800")},
    {"day", SQLITE_PART("d"), "date(@1)",
     "CAST(julianday(date(@2)) - julianday(date(@1)) AS INTEGER)", SQLITE_ELAPSED("86400")},
    {"hour", SQLITE_PART("H"), "strftime('%Y-%m-%d %H:00:00', @1)", SQLITE_CROSSED("3600"),
     SQLITE_ELAPSED("3600")},
    {"minute", SQLITE_PART("M"), "strftime('%Y-%m-%d %H:%M:00', @1)", SQLITE_CROSSED("60"),
     SQLITE_ELAPSED("60")},
    {"second", SQLITE_PART("S"), "datetime(@1)", "(unixepoch(@2) - unixepoch(@1))",
     "(unixepoch(@2) - unixepoch(@1))"},
    {"dow", SQLITE_PART("w"), NULL, NULL, NULL},
    {"doy", SQLITE_PART("j"), NULL, NULL, NULL},
    {"epoch", "unixepoch(@1)", NULL, NULL, NULL},
    {0},
};

static const call_phrase postgres_calls[] = {
    {"getdate", 0, "now()"},
    {"sysdate", 0, "now()"},
    {"curdate", 0, "CURRENT_DATE"},
    {"today", 0, "CURRENT_DATE"},
    {"julianday", 1, "(EXTRACT(EPOCH FROM CAST(@1 AS timestamp)) / 86400 + 2440587.5)"},
    {"last_day", 1, "CAST(date_trunc('month', @1) + INTERVAL '1 month - 1 day' AS date)"},
    {"dayofweek", 1, "(EXTRACT(DOW FROM @1) + 1)"},
    {"weekday", 1, "(EXTRACT(ISODOW FROM @1) - 1)"},
    {"unixepoch", 1, "EXTRACT(EPOCH FROM @1)"},
    {"unix_timestamp", 1, "EXTRACT(EPOCH FROM @1)"},
    {"from_unixtime", 1, "to_timestamp($1)"},
    {"ifnull", 2, "coalesce($1, $2)"},
    {"nvl", 2, "coalesce($1, $2)"},
    {"isnull", 2, "coalesce($1, $2)"},
    {"if", 3, "CASE WHEN $1 THEN $2 ELSE $3 END"},
    {"iif", 3, "CASE WHEN $1 THEN $2 ELSE $3 END"},
    {"max", 2, "greatest($1, $2)"},
    {"min", 2, "least($1, $2)"},
    {"len", 1, "length($1)"},
    {"ucase", 1, "upper($1)"},
    {"lcase", 1, "lower($1)"},
    {"instr", 2, "strpos($1, $2)"},
    {"charindex", 2, "strpos($2, $1)"},
    {"locate", 2, "strpos($2, $1)"},
    {"group_concat", 1, "string_agg($DCAST($1 AS text), ',')"},
    {"group_concat", 2, "string_agg($DCAST($1 AS text), $2)"},
    {"total", 1, "coalesce(sum($D$1), 0)"},
    {"median", 1, "percentile_cont(0.5) WITHIN GROUP (ORDER BY $1)"},
    {"rand", 0, "random()"},
    ARITHMETIC_CALLS,
    {0},
};

static const word_phrase postgres_words[] = {
    {"MINUS", "EXCEPT"},
    {"SEPARATOR", ","},
    {"==", "="},
    {0},
};

static const cast_phrase postgres_casts[] = {
    {"datetime", "CAST($1 AS timestamp)", false},
    {"signed", "CAST($1 AS bigint)", false},
    {"unsigned", "CAST($1 AS bigint)", false},
    {"string", "CAST($1 AS text)", false},
    {"double p", NULL, false},
    {"double", "CAST($1 AS double precision)", false},
    {0},
};

#define POSTGRES_PART(field) "CAST(EXTRACT(" field " FROM @1) AS integer)"
#define POSTGRES_CHANGE(field) "(EXTRACT(" field " FROM @2) - EXTRACT(" field " FROM @1))"
#define POSTGRES_AGE(field) "EXTRACT(" field " FROM age(@2, @1))"
#define POSTGRES_SECONDS "EXTRACT(EPOCH FROM CAST(@2 AS timestamp) - CAST(@1 AS timestamp))"
#define POSTGRES_ELAPSED(seconds) "trunc(" POSTGRES_SECONDS " / " seconds ")"
#define POSTGRES_CROSSED(seconds)                                                                  \
    "(floor(EXTRACT(EPOCH FROM @2) / " seconds ") - floor(EXTRACT(EPOCH FROM @1) / " seconds "))"

static const unit_phrase postgres_units[] = {
    {"year", POSTGRES_PART("YEAR"), NULL, POSTGRES_CHANGE("YEAR"), POSTGRES_AGE("YEAR")},
    {"quarter", POSTGRES_PART("QUARTER"), NULL, NULL, NULL},
    {"month", POSTGRES_PART("MONTH"), NULL,
     "(12 * " POSTGRES_CHANGE("YEAR") " + " POSTGRES_CHANGE("MONTH") ")",
     "(12 * " POSTGRES_AGE("YEAR") " + " POSTGRES_AGE("MONTH") ")"},
    {"week", NULL, NULL, NULL, POSTGRES_ELAPSED("604800")},
    {"day", POSTGRES_PART("DAY"), NULL, "(CAST(@2 AS date) - CAST(@1 AS date))",
     POSTGRES_ELAPSED("86400")},
    {"hour", POSTGRES_PART("HOUR"), NULL, POSTGRES_CROSSED("3600"), POSTGRES_ELAPSED("3600")},
    {"minute", POSTGRES_PART("MINUTE"), NULL, POSTGRES_CROSSED("60"), POSTGRES_ELAPSED("60")},
    {"second", "floor(EXTRACT(SECOND FROM @1))", NULL, POSTGRES_CROSSED("1"),
     "trunc(" POSTGRES_SECONDS ")"},
    {"doy", POSTGRES_PART("DOY"), NULL, NULL, NULL},
    {0},
};

static const char *const sqlite_own[] = {"strftime", "date", "datetime", NULL};
static const char *const postgres_own[] = {"extract", "date_part", "date_trunc", "to_char", NULL};

static const phrasebook books[] = {
    {
        .dialect = "sqlite",
        .calls = sqlite_calls,
        .words = sqlite_words,
        .casts = sqlite_casts,
        .units = sqlite_units,
        .own_calls = sqlite_own,
        .formats = FORMAT_STRFTIME,
        .format_pattern = "strftime($2, @1)",
        .lacks_colon_casts = true,
        .lacks_concat = true,
        .lacks_fetch = true,
        .lacks_ilike = true,
        .lacks_substring_from = true,
        .lacks_quantifiers = true,
        .lacks_bracketed_arms = true,
    },
    {
        .dialect = "postgres",
        .calls = postgres_calls,
        .words = postgres_words,
        .casts = postgres_casts,
        .units = postgres_units,
        .own_calls = postgres_own,
        .formats = FORMAT_TO_CHAR,
        .format_pattern = "to_char(@1, $2)",
        .regexp_pattern = "(#1 ~ #2)",
        .has_date_types = true,
        .rounds_only_decimals = true,
        .lacks_limit_comma = true,
        .lacks_text_aliases = true,
    },
};

const phrasebook *phrasebook_of(const sql_dialect *language)
{
    if (text_equal(phrasebook_mysql.dialect, language->name))
        return &phrasebook_mysql;
    if (text_equal(phrasebook_duckdb.dialect, language->name))
        return &phrasebook_duckdb;
    for (size_t i = 0; i < COUNT_OF(books); i++)
        if (text_equal(books[i].dialect, language->name))
            return &books[i];
    assert(!"every row of sql/dialect.c has a phrasebook");
    return NULL;
}
