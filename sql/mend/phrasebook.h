/* How one dialect says what others say differently.
 *
 * In a pattern, $1 is the first argument as written, #1 the same in parentheses where it needs
 * them, @1 the same as a date or time, and $D any DISTINCT. A pattern gives one whole operand.
 * Every list ends in a row of zeros, and a NULL pattern means that there is nothing to rewrite. */
#pragma once
#include "sql/dialect.h"

typedef struct {
    const char *name;
    size_t arity;
    const char *pattern;
} call_phrase;

typedef struct {
    const char *word;
    const char *own;
} word_phrase;

/* By how the type's name starts. */
typedef struct {
    const char *type;
    const char *pattern;
    bool is_only_for_colons; /* CAST(x AS type) is right as it is */
} cast_phrase;

typedef struct {
    const char *unit;
    const char *part;      /* YEAR(@1) */
    const char *start;     /* DATE_TRUNC('year', @1) */
    const char *crossings; /* of a boundary, from @1 to @2, as DATEDIFF counts */
    const char *elapsed;   /* whole units from @1 to @2, as TIMESTAMPDIFF counts */
} unit_phrase;

typedef enum { FORMAT_STRFTIME, FORMAT_MYSQL, FORMAT_TO_CHAR, FORMAT_STYLES } format_style;

typedef struct {
    const char *dialect;
    const call_phrase *calls;
    const word_phrase *words;
    const cast_phrase *casts;
    const unit_phrase *units;
    const char *const *own_calls; /* among the date functions that the rules know */
    format_style formats;
    const char *format_pattern; /* of @1, with the format for $2 */
    const char *regexp_pattern; /* for #1 REGEXP #2 */
    const char *ilike_pattern;  /* for #1 ILIKE #2 */
    bool has_bare_intervals;    /* INTERVAL 3 DAY */
    bool has_date_types;        /* and intervals, and arithmetic on them */
    bool rounds_only_decimals;  /* round(x, 2) fails for a float */
    bool lacks_colon_casts;
    bool lacks_concat;
    bool lacks_fetch;
    bool lacks_ilike;
    bool lacks_limit_comma;
    bool lacks_substring_from;
    bool lacks_text_aliases;
    bool lacks_quantifiers; /* ALL and ANY */
    bool lacks_bracketed_arms;
} phrasebook;

extern const phrasebook phrasebook_duckdb;
extern const phrasebook phrasebook_mysql;

const phrasebook *phrasebook_of(const sql_dialect *language);
