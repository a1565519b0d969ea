/* A connection to PostgreSQL. Everything runs in a read-only transaction with pinned settings, in
 * a grant's role, under the call's limits, and is rolled back. It connects when needed, and again
 * after a restart.
 */
#pragma once
#include "executor/source/driver.h"
#include <libpq-fe.h>

/* Start from {.config = ...}. */
typedef struct {
    const source_config *config;
    PGconn *connection;      /* NULL while closed */
    char sqlstate[6];        /* of the last failure; "" when the server gave none */
    bool lacks_client_check; /* the server has refused client_connection_check_interval */
    text_list attributes;    /* the names that have been set on this connection */
} postgres_link;

/* Connects, unless it is connected. */
bool postgres_link_open(postgres_link *self, source_call *call, failure *why);
void postgres_link_close(postgres_link *self);

/* Runs askq's own SELECT, with nothing but pg_catalog on the search path, or with the role's own
 * path. The caller clears the result; NULL on failure. */
PGresult *postgres_link_ask(postgres_link *self, source_call *call, const char *sql, failure *why);
PGresult *postgres_link_ask_as_role(postgres_link *self, source_call *call, const char *sql,
                                    failure *why);

/* Gets a result with one row for each row, and at the end one with none. False stops the query. */
typedef bool postgres_row_handler(void *context, const PGresult *result);

/* Runs one statement, with the schemas of `search_path` after pg_catalog, and then resets the
 * session. With no handler the server only analyses it. */
bool postgres_link_run(postgres_link *self, source_call *call, const json_t *search_path,
                       const char *sql, postgres_row_handler *handler, void *context, failure *why);

void postgres_result_release(PGresult **result);
#define AUTO_RESULT __attribute__((cleanup(postgres_result_release)))

static inline bool postgres_flag(const PGresult *result, int row, int column)
{
    return PQgetvalue(result, row, column)[0] == 't';
}
