/* How one kind of SQL differs from the others in what a query means. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#define SQL_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Every list ends in NULL. */
typedef struct {
    const char *name; /* as in proto/dialects.def */

    const char *name_quotes;        /* the characters that may open a quoted name */
    bool folds_names;               /* bare names become lower case; else any case matches */
    bool quotes_may_be_text;        /* "France" can be meant as a string */
    bool has_postgres_tokens;       /* $$text$$, E'text', nested comments, operators such as @- */
    bool has_mysql_tokens;          /* backslash escapes, # comments, DIV and MOD */
    const char *const *plain_words; /* that PostgreSQL reserves, and that are names here */
    const char *const *row_ids;     /* columns that every table has without declaring them */
    const char *default_schema;     /* whose tables the catalog lists by their bare names */

    bool has_loose_joins;       /* ON is optional, and may name a table to its right */
    bool has_loose_aliases;     /* any clause may name an output */
    bool has_loose_ctes;        /* a CTE sees itself and later ones without RECURSIVE */
    bool subquery_needs_alias;  /* in FROM */
    bool names_outputs_by_call; /* count(*) with no alias is the column `count` */
    bool has_whole_rows;        /* the name of a table is also a value: its row */

    bool has_loose_types;  /* each value has its own, and dates are text or numbers */
    bool has_strict_json;  /* ->> gives text, which has no keys and is no number */
    bool divides_integers; /* 5 / 2 is 2 */
    bool nulls_sort_low;   /* first in ascending order */
    bool folds_ascii_only; /* in LIKE, lower() and upper() */
} sql_dialect;

/* NULL for a language that is not SQL, and for NULL. */
const sql_dialect *sql_dialect_find(const char *name);
/* Whether two names, as sql_name holds them, are the same. NULL equals nothing. */
bool sql_same_name(const sql_dialect *self, const char *left, const char *right);
