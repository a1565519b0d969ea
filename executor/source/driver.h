/* A driver: the code that reads the sources of one dialect. The row NAME in proto/dialects.def
 * needs a `const driver NAME_driver`.
 *
 * Except for guard, these functions run in a reader: a child process with one thread and one order
 * at a time. They may block, but must watch the call's deadline and cancel_fd, and stop the work on
 * the server. A reader that is still busy STOP_GRACE_MS later is killed. Only a driver reads its
 * engine's messages: it gives each failure the cause that others go by. */
#pragma once
#include "executor/source/call.h"
#include "executor/source/file_jail.h"
#include "proto/catalog.h"
#include "proto/dialect.h"
#include "proto/source.h"
#include "sql/marks.h"

/* Everything here stays valid until the session is closed. */
typedef struct {
    const char *target;   /* as parse_target gave it */
    const char *password; /* NULL for none */
    const source_options *options;
    const task_asker *asker; /* of the order in hand, and only for its time; NULL for none */
} source_config;

typedef struct {
    /* Checks a target as the user gave it, and splits off any secret in it. The caller frees
     * *target and *password, which stays NULL when there is none. Failures are invalid_request, and
     * never quote the secret. */
    bool (*parse_target)(const char *given, char **target, char **password, failure *why);
    /* Refuses a parsed target that uses this machine's files outside `folders`, for an admin who is
     * not the owner. NULL when a target can name no file. */
    bool (*confine)(const char *target, const text_list *folders, failure *why);
    /* Whether a confined path is this dialect's, though its ending does not say so. May be NULL. */
    bool (*claims)(const char *path);

    /* The guard with no source at hand, for `askq check`; NULL when it needs one. Queries are at
     * most QUERY_MAX_BYTES of valid UTF-8 with no NUL inside and one at query[size]. */
    bool (*guard)(const char *query, size_t size, failure *why);

    /* A session, which the reader keeps for later tasks, also after a failed one. It need not
     * connect yet. An option that this source cannot honour is invalid_request. NULL on failure. */
    void *(*open)(const source_config *config, source_call *call, failure *why);
    void (*close)(void *session);
    /* After each order, before its report: lets go of what must not be held while idle. May be
     * NULL. */
    void (*idle)(void *session);
    /* For a dialect of files, whose reader has this one session: lists the files that it needs.
     * The jail closes next, so `open` must have read none of them, and must have loaded whatever
     * else the library would look for later. */
    void (*allow_files)(void *session, file_jail *jail);

    /* How a query names the call's `values`. Its guard passes just so many marks. */
    mark_style marks;

    /* Checks a query and runs nothing. NULL when `guard` is the whole check. */
    bool (*check)(void *session, source_call *call, const char *query, failure *why);
    /* Runs a query. When `check` is NULL, `guard` has passed it already; otherwise this must check
     * it. The caller releases the table; NULL on failure. */
    bytes *(*query)(void *session, source_call *call, const char *query, failure *why);
    /* Tests the connection and fills in a catalog that has a dialect, the options' time zone and no
     * tables. With the privacy `schema`, it reads no values. */
    bool (*introspect)(void *session, source_call *call, source_catalog *catalog, failure *why);
    /* Tests the connection for `askq doctor`, and adds what it finds with probe_add. A failure
     * becomes a check of level `error`. With NULL `checks`, it only finds out whether the source
     * answers. */
    bool (*probe)(void *session, source_call *call, json_t *checks, failure *why);
} driver;

/* `language` is a row of the table of dialects. */
const driver *driver_of(const dialect *language);
/* The checks that come before a driver's own `check` or `query`. */
bool driver_admits(const driver *engine, const char *query, failure *why);
