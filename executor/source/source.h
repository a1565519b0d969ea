/* What a kind of source implements. Adding one is a `dialect` and a row in dialects.c.
 *
 * Except for guard, these functions run in a slot: a child process with one thread
 * and one task at a time. They may block, but must watch the call's deadline and cancel_fd, and
 * stop the work on the server. A slot that is still busy STOP_GRACE_MS later is killed. */
#pragma once
#include "executor/source/call.h"

/* Everything here stays valid until the session is closed. */
typedef struct {
    const char *target;    /* as parse_target gave it */
    const char *password;  /* NULL for none */
    const json_t *options; /* an object; see docs/protocol.md */
} source_config;

typedef struct {
    const char *name;           /* as in the catalog, such as "kql" */
    const char *const *schemes; /* such as "kusto://"; ends in NULL */
    bool takes_lists;           /* whether the options allow, deny and functions are accepted */

    /* Checks a target as the user gave it, and splits off any secret in it. The caller frees
     * *target and *password, which stays NULL when there is none. Failures are invalid_request, and
     * never quote the secret. */
    bool (*parse_target)(const char *given, char **target, char **password, failure *why);
    /* Refuses a parsed target that uses this machine's files outside `folders`, for an admin who is
     * not the owner. NULL when a target can name no file. */
    bool (*confine)(const char *target, const json_t *folders, failure *why);

    /* The guard with no source at hand, for `askq check`; NULL when it needs one. Queries are at
     * most QUERY_MAX_BYTES of valid UTF-8 with no NUL inside and one at query[size]. */
    bool (*guard)(const char *query, size_t size, failure *why);

    /* A session, which the slot keeps for later tasks, also after a failed one. It need not connect
     * yet. An option that this source cannot honour is invalid_request. NULL on failure. */
    void *(*open)(const source_config *config, source_call *call, failure *why);
    void (*close)(void *session);

    /* Checks a query and runs nothing. NULL when `guard` is the whole check. */
    bool (*check)(void *session, source_call *call, const char *query, failure *why);
    /* Runs a query. When `check` is NULL, `guard` has passed it already; otherwise this must check
     * it. The caller releases the table; NULL on failure. */
    bytes *(*query)(void *session, source_call *call, const char *query, failure *why);
    /* Tests the connection and fills in a catalog that has `v`, `dialect` and an empty `tables`. It
     * may add `server_version`, `timezone` and `guard`. With the privacy `schema`, it reads no
     * values. */
    bool (*introspect)(void *session, source_call *call, json_t *catalog, failure *why);
    /* Tests the connection for `askq doctor`, and adds what it finds with probe_add. A failure
     * becomes a check of level `error`. */
    bool (*probe)(void *session, source_call *call, json_t *checks, failure *why);
} dialect;

/* NULL when there is none. */
const dialect *dialect_named(const char *name);
/* By the target's scheme. A target with no scheme is a SQLite path. */
const dialect *dialect_for_target(const char *target, failure *why);
