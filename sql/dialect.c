#include "sql/dialect.h"
#include "common/memory.h"
#include "common/text.h"
#include <string.h>
#include <strings.h>

static const sql_dialect dialects[] = {
    {
        .name = "sqlite",
        .name_quotes = "\"`[",
        .quotes_may_be_text = true,
        .plain_words = SQL_WORDS(
            "analyse", "analyze", "array", "asymmetric", "authorization", "binary", "both", "char",
            "character", "collation", "column", "concurrently", "current_role", "current_schema",
            "current_user", "do", "freeze", "grant", "initially", "lateral", "localtime", "only",
            "overlaps", "placing", "session_user", "similar", "symmetric", "system_user",
            "tablesample", "time", "timestamp", "user", "variadic", "verbose"),
        .row_ids = SQL_WORDS("rowid", "oid", "_rowid_"),
        .default_schema = "main",
        .has_loose_joins = true,
        .has_loose_aliases = true,
        .has_loose_ctes = true,
        .has_loose_types = true,
        .divides_integers = true,
        .nulls_sort_low = true,
        .folds_ascii_only = true,
    },
    {
        .name = "postgres",
        .name_quotes = "\"",
        .folds_names = true,
        .has_postgres_tokens = true,
        .plain_words = SQL_WORDS(NULL),
        .row_ids = SQL_WORDS("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"),
        .default_schema = "public",
        .subquery_needs_alias = true,
        .names_outputs_by_call = true,
        .has_whole_rows = true,
        .has_strict_json = true,
        .divides_integers = true,
    },
    {
        /* To the server "name" is a string. It is read as a name here, so that it can be mended. */
        .name = "mysql",
        .name_quotes = "`\"",
        .quotes_may_be_text = true,
        .has_mysql_tokens = true,
        .plain_words = SQL_WORDS("analyse", "asymmetric", "authorization", "char", "collation",
                                 "concurrently", "current_schema", "deferrable", "do", "freeze",
                                 "initially", "isnull", "only", "overlaps", "placing", "similar",
                                 "symmetric", "time", "timestamp", "user", "variadic", "verbose"),
        .row_ids = SQL_WORDS("_rowid"),
        .has_loose_joins = true,
        .has_loose_aliases = true,
        .subquery_needs_alias = true,
        .nulls_sort_low = true,
    },
    {
        .name = "duckdb",
        .name_quotes = "\"",
        .has_postgres_tokens = true,
        .plain_words = SQL_WORDS("current_role", "current_user", "grant", "session_user",
                                 "system_user", "user"),
        .row_ids = SQL_WORDS(NULL),
        .default_schema = "main",
        .has_loose_aliases = true,
        .has_whole_rows = true,
    },
};

const sql_dialect *sql_dialect_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dialects); i++)
        if (text_equal(dialects[i].name, name))
            return &dialects[i];
    return NULL;
}

bool sql_same_name(const sql_dialect *self, const char *left, const char *right)
{
    return left && right && (self->folds_names ? strcmp : strcasecmp)(left, right) == 0;
}
