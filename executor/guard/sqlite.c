#include "executor/guard/sqlite.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/sqlite_additions.h"
#include "executor/guard/text.h"
#include <string.h>
#include <strings.h>

enum { VALUE_MAX_BYTES = 128 << 20, LIKE_PATTERN_MAX_BYTES = 10000 };

/* Every built-in that only computes, between spaces. A test holds this against SQLite's own list.
 */
static const char functions[] =
    /* scalar */
    " abs char coalesce concat concat_ws format glob hex if ifnull iif instr length like likelihood"
    " likely lower ltrim match max min nullif octet_length printf quote random randomblob replace"
    " round rtrim sign soundex substr substring subtype trim typeof unhex unicode unistr"
    " unistr_quote unlikely upper zeroblob changes last_insert_rowid total_changes sqlite_version"
    " sqlite_source_id sqlite_compileoption_get sqlite_compileoption_used"
    /* dates */
    " current_date current_time current_timestamp date datetime julianday strftime time timediff"
    " unixepoch"
    /* mathematics */
    " acos acosh asin asinh atan atan2 atanh ceil ceiling cos cosh degrees exp floor ln log log10"
    " log2 mod pi pow power radians sin sinh sqrt tan tanh trunc"
    /* aggregates and windows */
    " avg count group_concat median percentile percentile_cont percentile_disc string_agg sum total"
    " cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank"
    " row_number"
    /* askq's own */
    " regexp regexp_like stddev stddev_pop stddev_samp stdev var_pop var_samp variance"
    /* JSON */
    " -> ->> json json_array json_array_length json_error_position json_extract json_group_array"
    " json_group_object json_insert json_object json_patch json_pretty json_quote json_remove"
    " json_replace json_set json_type json_valid jsonb jsonb_array jsonb_extract jsonb_group_array"
    " jsonb_group_object jsonb_insert jsonb_object jsonb_patch jsonb_remove jsonb_replace jsonb_set"
    /* full-text search */
    " bm25 highlight matchinfo offsets snippet ";

static bool check_function(sqlite_guard *self, const char *name)
{
    char spaced[64];
    int size = snprintf(spaced, sizeof spaced, " %s ", name);
    if (size < (int)sizeof spaced && strstr(functions, spaced))
        return true;
    return query_refuse(&self->refusal, CAUSE_NOT_ALLOWED,
                        "the function %s() is not allowed: only functions that compute a value are",
                        name);
}

/* These look like tables, but run a PRAGMA or show the file's pages and the handle's statements. */
static bool is_window_on_internals(const char *table)
{
    static const char *const names[] = {"dbstat",         "sqlite_dbpage", "sqlite_stmt",
                                        "sqlite_memstat", "bytecode",      "tables_used"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(table, names[i]) == 0)
            return true;
    return strncasecmp(table, "pragma_", strlen("pragma_")) == 0;
}

static bool check_read(sqlite_guard *self, const char *table, const char *column)
{
    /* The look-up is in the loaded schema, and finds only a stored table of that name. */
    if (is_window_on_internals(table) &&
        sqlite3_table_column_metadata(self->handle, NULL, table, NULL, NULL, NULL, NULL, NULL,
                                      NULL) != SQLITE_OK)
        return query_refuse(&self->refusal, CAUSE_NOT_ALLOWED,
                            "%s is not allowed: it shows SQLite's internals, not the data", table);
    return !self->may_read || self->may_read(self->context, table, column, &self->refusal);
}

static const char *statement_name(int action)
{
    switch (action) {
    case SQLITE_INSERT:
    case SQLITE_UPDATE:
    case SQLITE_DELETE:
    case SQLITE_READ:
    case SQLITE_FUNCTION:
        return "a statement that writes";
    case SQLITE_PRAGMA:
        return "PRAGMA";
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
        return "attaching or detaching a database";
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
        return "transaction control";
    default:
        return "a statement that changes the database";
    }
}

static bool permits(sqlite_guard *self, int action, const char *first, const char *second)
{
    static const char *const module_pragmas[] = {"data_version", "page_size", NULL};
    self->selecting |= action == SQLITE_SELECT;
    if (self->selecting) {
        switch (action) {
        case SQLITE_SELECT:
        case SQLITE_RECURSIVE:
            return true;
        case SQLITE_READ:
            return check_read(self, first, second ? second : "");
        case SQLITE_FUNCTION:
            return check_function(self, second);
        /* Inside a SELECT these come from a virtual table, which prepares its own statements when
         * it is opened. The query itself must still pass sqlite3_stmt_readonly. */
        case SQLITE_INSERT:
        case SQLITE_UPDATE:
        case SQLITE_DELETE:
            return true;
        case SQLITE_PRAGMA:
            if (!second && text_in(first, module_pragmas))
                return true;
            break;
        default:
            break;
        }
    }
    return query_refuse(&self->refusal, CAUSE_NOT_ALLOWED,
                        "%s is not allowed: the query must be one SELECT", statement_name(action));
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)database;
    (void)view;
    sqlite_guard *self = context;
    if (self->trusted)
        return SQLITE_OK;
    /* The first refusal is the one to report. */
    self->refused = self->refused || !permits(self, action, first, second);
    return self->refused ? SQLITE_DENY : SQLITE_OK;
}

void sqlite_guard_install(sqlite_guard *self, sqlite3 *handle)
{
    self->handle = handle;
    sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, VALUE_MAX_BYTES);
    sqlite3_limit(handle, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, LIKE_PATTERN_MAX_BYTES);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    sqlite_add_regexp(handle);
    sqlite_add_statistics(handle);
    sqlite_guard_quoted_strings(self, false);
    sqlite3_set_authorizer(handle, authorize, self);
}

void sqlite_guard_quoted_strings(sqlite_guard *self, bool allowed)
{
    self->takes_quoted_strings = allowed;
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_DQS_DML, allowed, NULL);
}

bool sqlite_fail(sqlite3 *handle, const char *kind, const char *query, failure *why)
{
    static const cause_phrase causes[] = {
        {"no such table: ", CAUSE_UNKNOWN_TABLE, ""},
        /* Later versions go on with " - should this be a string literal". */
        {"no such column: \"", CAUSE_UNKNOWN_COLUMN, "\""},
        {"no such column: ", CAUSE_UNKNOWN_COLUMN, ""},
        {"no such function: ", CAUSE_UNKNOWN_FUNCTION, ""},
        {"ambiguous column name: ", CAUSE_AMBIGUOUS_NAME, ""},
        {"near \"", CAUSE_SYNTAX, NULL},
        {"unrecognized token", CAUSE_SYNTAX, NULL},
        {"incomplete input", CAUSE_SYNTAX, NULL},
        {"misuse of ", CAUSE_GROUPING, NULL},
        {"GROUP BY", CAUSE_GROUPING, NULL},
        {"datatype mismatch", CAUSE_TYPE_MISMATCH, NULL},
        {"wrong number of arguments", CAUSE_TYPE_MISMATCH, NULL},
        {"malformed JSON", CAUSE_INVALID_VALUE, NULL},
        {"JSON path error", CAUSE_INVALID_VALUE, NULL},
        {"invalid regular expression", CAUSE_INVALID_VALUE, NULL},
        {"() needs ", CAUSE_INVALID_VALUE, NULL},
        {"expression is too costly", CAUSE_TOO_LARGE, NULL},
        {"integer overflow", CAUSE_OUT_OF_RANGE, NULL},
        {"string or blob too big", CAUSE_TOO_LARGE, NULL},
        {"tree is too large", CAUSE_TOO_LARGE, NULL},
        {0},
    };
    fail(why, kind, "%s", sqlite3_errmsg(handle));
    cause_from_message(causes, query, why);
    /* SQLite has many more words for a query that is wrongly put together. */
    if (why->cause == CAUSE_NONE && failure_is(why, KIND_INVALID_SQL))
        failure_explain(why, CAUSE_SYNTAX, NULL);
    return false;
}

/* Prepares the next statement at *rest, passing over empty ones. *statement is NULL at the end. */
static int prepare_next(sqlite_guard *self, const char **rest, sqlite3_stmt **statement)
{
    int status = SQLITE_OK;
    for (*statement = NULL; status == SQLITE_OK && !*statement && **rest;) {
        const char *start = *rest;
        self->selecting = self->refused = false;
        status = sqlite3_prepare_v2(self->handle, start, -1, statement, rest);
        if (status != SQLITE_OK)
            *rest = start;
    }
    return status;
}

static bool has_values_for(const sqlite_guard *self, sqlite3_stmt *statement)
{
    return (size_t)sqlite3_bind_parameter_count(statement) <= self->marks;
}

static bool check_prepared(sqlite_guard *self, sqlite3_stmt *statement, const char *query,
                           const char *rest, failure *why)
{
    if (!statement)
        return query_refuse(why, CAUSE_SYNTAX, "the query is empty");
    if (!self->selecting || !sqlite3_stmt_readonly(statement) ||
        sqlite3_stmt_isexplain(statement) || sqlite3_column_count(statement) == 0)
        return query_refuse(why, CAUSE_NOT_ALLOWED,
                            "this statement is not allowed: the query must be one SELECT");
    if (!has_values_for(self, statement))
        return query_refuse(
            why, CAUSE_NOT_ALLOWED,
            "the query has a parameter, which would be NULL: write the value in its place");
    long end = rest - query + (long)strspn(rest, " \t\r\n;");
    sqlite3_stmt *second = NULL;
    bool alone = prepare_next(self, &rest, &second) == SQLITE_OK && !second;
    sqlite3_finalize(second);
    self->selecting = true;
    if (alone)
        return true;
    query_refuse(why, CAUSE_NOT_ALLOWED,
                 "a second statement is not allowed: the query must be one SELECT");
    return query_locate(query, end, why);
}

sqlite3_stmt *sqlite_guard_prepare(sqlite_guard *self, const char *query, failure *why)
{
    const char *rest = query;
    sqlite3_stmt *statement = NULL;
    int status = prepare_next(self, &rest, &statement);
    if (status != SQLITE_OK) {
        if (self->refused)
            *why = self->refusal;
        else
            sqlite_fail(self->handle,
                        status == SQLITE_ERROR ? KIND_INVALID_SQL : KIND_EXECUTION_FAILED, query,
                        why);
#if SQLITE_VERSION_NUMBER >= 3038000
        int offset = sqlite3_error_offset(self->handle);
        query_locate(query, offset < 0 ? -1 : rest - query + offset, why);
#endif
        return NULL;
    }
    if (check_prepared(self, statement, query, rest, why))
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}

bool sqlite_guard_resume(sqlite_guard *self, sqlite3_stmt *statement)
{
    /* The authorizer is asked again by virtual tables, and whenever SQLite compiles anew. */
    self->selecting = true;
    self->refused = false;
    return has_values_for(self, statement);
}
