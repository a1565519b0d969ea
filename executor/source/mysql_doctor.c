#include "executor/source/mysql_doctor.h"
#include "common/memory.h"
#include "common/text.h"
#include "executor/guard/mysql_lexer.h"
#include "executor/profile/ddl.h"
#include <string.h>

#define MAKE_A_READER                                                                              \
    "Connect as an account that has only SELECT; docs/mysql.md shows how to make one."
#define USES_FILES "the account has the FILE privilege, which a read-only session does not stop"

typedef struct {
    char *writing; /* the first privilege that can change something, or NULL */
    bool has_files;
} powers;

/* GRANT SELECT (a, b), INSERT ON `shop`.* TO ... The rest of the line may hold a password's hash.
 */
static void read_grant(const char *line, powers *found)
{
    const char *on = strstr(line, " ON ");
    if (!on || !text_starts_with(line, "GRANT "))
        return;
    const char *at = line + strlen("GRANT ");
    bool starts_privilege = true;
    for (ddl_token token; (token = ddl_next(&at)).kind != DDL_END && at <= on;) {
        AUTO_FREE char *word = starts_privilege && token.kind == DDL_WORD ? ddl_text(token) : NULL;
        starts_privilege = ddl_is(token, ",");
        if (!word)
            continue;
        found->has_files |= text_equal(word, "FILE") ||
                            (text_equal(word, "ALL") && text_starts_with(on, " ON *.*"));
        if (!found->writing &&
            mysql_word_in(word, " all alter create delete drop event index insert "
                                "shutdown super trigger update "))
            found->writing = text_copy(word);
    }
}

static bool read_powers(mysql_link *link, source_call *call, powers *found, failure *why)
{
    AUTO_ROWS MYSQL_RES *rows = mysql_link_ask(link, call, "SHOW GRANTS", why);
    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));)
        read_grant(row[0], found);
    return rows != NULL;
}

static void examine_transport(const mysql_target *target, json_t *checks)
{
    static const char *const loopback[] = {"localhost", "127.0.0.1", "[::1]", NULL};
    if (target->tls == TLS_VERIFY_FULL)
        probe_add(checks, "tls", "ok", "the server's certificate is verified", NULL);
    else if (!target->socket && !text_in(target->url.host, loopback))
        probe_add(checks, "tls", "warning", "the server's identity is not verified",
                  "Add sslmode=verify-full to the source's URL.");
}

bool mysql_examine(mysql_link *link, source_call *call, json_t *checks, failure *why)
{
    powers found = {0};
    if (!read_powers(link, call, &found, why))
        return false;
    probe_add(checks, "connection", "ok", "the server answers", NULL);
    if (found.writing) {
        AUTO_FREE char *message =
            text_format("the account can write: it has the privilege %s", found.writing);
        probe_add(checks, "role", "warning", message, MAKE_A_READER);
    } else {
        probe_add(checks, "role", "ok", "the account can change no table", NULL);
    }
    if (found.has_files)
        probe_add(checks, "files", "warning", USES_FILES, MAKE_A_READER);
    free(found.writing);
    examine_transport(&link->target, checks);
    return true;
}

bool mysql_warn_of_account(mysql_link *link, source_call *call, failure *why)
{
    powers found = {0};
    if (!read_powers(link, call, &found, why))
        return false;
    if (found.has_files)
        json_array_append_new(call->warnings, notice_new("superuser", USES_FILES
                                                         "; one that has only SELECT is safer"));
    free(found.writing);
    return true;
}
