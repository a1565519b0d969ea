#include "executor/source/mysql_cause.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/cause.h"
#include "executor/guard/text.h"
#include <errmsg.h>
#include <string.h>

#define NUMBERS(...) ((const unsigned[]){__VA_ARGS__, 0})

/* By number, since the client's header has no names for MySQL's own: those from 3000 to 3999. */
static const struct {
    failure_cause cause;
    bool is_wording;
    const unsigned *numbers;
} causes[] = {
    {CAUSE_UNKNOWN_TABLE, true, NUMBERS(1051, 1109, 1146)},
    {CAUSE_UNKNOWN_COLUMN, true, NUMBERS(1054)},
    {CAUSE_UNKNOWN_FUNCTION, true, NUMBERS(1305, 1630)},
    {CAUSE_AMBIGUOUS_NAME, true, NUMBERS(1052, 1060, 1066)},
    {CAUSE_GROUPING, true,
     NUMBERS(1055, 1056, 1111, 1140, 1247, 1463, 3029, 3065, 3593, 4015, 4016)},
    {CAUSE_TYPE_MISMATCH, true, NUMBERS(1210, 1241, 1253, 1267, 1270, 1271, 3146, 4078, 4079)},
    {CAUSE_SYNTAX, true,
     NUMBERS(1064, 1096, 1149, 1191, 1221, 1222, 1234, 1235, 1248, 1250, 1318, 1353, 1425, 1426,
             1427, 1582, 1583, 3573, 3579, 4005, 4009, 4161)},
    {CAUSE_INVALID_VALUE, false, NUMBERS(1139, 1292, 1411, 1525, 3140, 3141, 3143, 3696)},
    {CAUSE_OUT_OF_RANGE, false, NUMBERS(1264, 1690)},
    {CAUSE_DIVISION_BY_ZERO, false, NUMBERS(1365)},
    {CAUSE_TOO_MANY_ROWS, false, NUMBERS(1242)},
    {CAUSE_NOT_ALLOWED, false, NUMBERS(1792)},
    {CAUSE_PERMISSION, false, NUMBERS(1044, 1142, 1143, 1227, 1356, 1370, 1449)},
    {CAUSE_AUTHENTICATION, false,
     NUMBERS(1045, 1130, 1251, 1698, 1820, 1862, 3118, 3159, 4151, CR_AUTH_PLUGIN_CANNOT_LOAD,
             CR_PLUGIN_NOT_ALLOWED)},
    {CAUSE_TOO_LARGE, false,
     NUMBERS(1038, 1104, 1114, 1116, 1117, 1153, 1436, 1473, 3636, CR_OUT_OF_MEMORY,
             CR_NET_PACKET_TOO_LARGE)},
    {CAUSE_LOCKED, false, NUMBERS(1205)},
    {CAUSE_BUSY, false, NUMBERS(1040, 1203, 1213, 1226, 1412, 1461, 1615)},
    {CAUSE_UNREACHABLE, false,
     NUMBERS(1047, 1053, 1927, 3169, 4031, CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_UNKNOWN_HOST,
             CR_SERVER_GONE_ERROR, CR_SERVER_HANDSHAKE_ERR, CR_SERVER_LOST, CR_SSL_CONNECTION_ERROR,
             CR_SERVER_LOST_EXTENDED)},
};

static bool is_among(unsigned number, const unsigned *numbers)
{
    while (*numbers && *numbers != number)
        numbers++;
    return *numbers != 0;
}

/* COUNT_OF(causes) for an error that is not listed. */
static size_t row_of(unsigned number)
{
    size_t row = 0;
    while (row < COUNT_OF(causes) && !is_among(number, causes[row].numbers))
        row++;
    return row;
}

bool mysql_error_is_fatal(unsigned number)
{
    size_t row = row_of(number);
    return IS_MYSQL_ERROR(number) || IS_MARIADB_ERROR(number) ||
           (row < COUNT_OF(causes) && causes[row].cause == CAUSE_UNREACHABLE);
}

bool mysql_error_is_timeout(unsigned number)
{
    return is_among(number, NUMBERS(1969, 3024));
}

/* The server quotes the start of what is left of the query, and gives the line. */
static bool locate_syntax_error(const char *message, const char *sql, failure *why)
{
    enum { SHOWN_BYTES = 30 };
    const char *near = strstr(message, "near '");
    const char *end = strrchr(message, '\'');
    if (!near || end < (near += strlen("near '")))
        return false;
    if (near == end)
        return query_refuse(why, CAUSE_SYNTAX, "syntax error: the query ends too soon");
    const char *line = sql;
    long number = strtol(end + strcspn(end, "0123456789"), NULL, 10);
    while (--number > 0 && strchr(line, '\n'))
        line = strchr(line, '\n') + 1;
    size_t size = (size_t)(end - near);
    size -= size > SHOWN_BYTES && strncmp(end - 3, "...", 3) == 0 ? 3 : 0;
    const char *found = memmem(line, strlen(line), near, size);
    /* A short rest may also occur earlier. */
    if (strlen(sql) >= size && strncmp(sql + strlen(sql) - size, near, size) == 0)
        found = sql + strlen(sql) - size;
    if (!found)
        return false;
    query_refuse(why, CAUSE_SYNTAX, "syntax error near %.*s", (int)strcspn(found, " \t\r\n"),
                 found);
    return query_locate(sql, found - sql, why);
}

/* The name is the first thing in quotes, or else the message's second word. */
static bool name_the_culprit(const char *message, const char *sql, failure *why)
{
    bool is_quoted = why->cause != CAUSE_UNKNOWN_FUNCTION;
    const char *start = strchr(message, is_quoted ? '\'' : ' ');
    if (!start)
        return false;
    AUTO_FREE char *name = text_copy_size(start + 1, strcspn(start + 1, is_quoted ? "'" : " "));
    cause_name_if_written(sql, name, why);
    /* In the same words as for what is hidden. */
    if (*why->name && cause_is_missing_object(why))
        failure_reword(why, why->kind, "no such %s: %s",
                       why->cause == CAUSE_UNKNOWN_TABLE ? "table" : "column", why->name);
    return false;
}

bool mysql_explain(unsigned number, const char *message, const char *sql, failure *why)
{
    size_t row = row_of(number);
    bool is_listed = row < COUNT_OF(causes);
    fail(why, is_listed && causes[row].is_wording ? KIND_INVALID_SQL : KIND_EXECUTION_FAILED, "%s",
         message);
    failure_explain(why, is_listed ? causes[row].cause : CAUSE_NONE, NULL);
    if (!sql)
        return false;
    if (why->cause == CAUSE_SYNTAX)
        return locate_syntax_error(message, sql, why);
    bool is_about_name = cause_is_missing_object(why) || why->cause == CAUSE_UNKNOWN_FUNCTION ||
                         why->cause == CAUSE_AMBIGUOUS_NAME;
    return is_about_name && name_the_culprit(message, sql, why);
}

/* The server only warns of these, and sends what it has. */
static const struct {
    const unsigned *numbers;
    const char *message;
} cuts[] = {
    {NUMBERS(1260), "GROUP_CONCAT made more text than one value may hold, and the server cut it"},
    {NUMBERS(1301), "a value is larger than the server's max_allowed_packet"},
    {NUMBERS(1931), "the server stopped the query early, at max_recursive_iterations or LIMIT ROWS "
                    "EXAMINED, so its result would be incomplete"},
};

static bool has_warning(const json_t *warnings, const char *kind)
{
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (text_equal(field_text(json_array_get(warnings, i), "kind"), kind))
            return true;
    return false;
}

bool mysql_heed_warning(unsigned number, source_call *call, failure *why)
{
    for (size_t i = 0; i < COUNT_OF(cuts); i++)
        if (is_among(number, cuts[i].numbers)) {
            fail(why, KIND_EXECUTION_FAILED, "%s", cuts[i].message);
            return failure_explain(why, CAUSE_TOO_LARGE, NULL);
        }
    if (is_among(number, NUMBERS(1264, 1292, 1366, 1411, 1916, 1918)) && call->warnings &&
        !has_warning(call->warnings, "coerced_value"))
        json_array_append_new(call->warnings,
                              notice_new("coerced_value",
                                         "the server met a value that does not fit the type it was "
                                         "used as, such as text that is no number or date, and "
                                         "went on with a part of it, 0 or NULL"));
    return true;
}
