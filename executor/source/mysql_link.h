/* A session on MySQL or MariaDB. Everything runs read-only, with pinned settings and under the
 * call's limits. It connects when needed, and again after a restart. */
#pragma once
#include "executor/source/mysql_socket.h"
#include "executor/source/mysql_values.h"

/* Start from {.config = ...}, and then read the target. */
typedef struct {
    const source_config *config;
    mysql_target target;
    mysql_socket socket;
    /* These are known once it has connected. */
    bool is_mariadb;
    char *database; /* as the server spells it */
    char *server;   /* which tells it from others behind the same address */
    char *zone;
    char *collation;
} mysql_link;

/* Disconnects. */
void mysql_link_close(mysql_link *self);
void mysql_link_release(mysql_link *self);

/* Runs askq's own statement. The caller frees its rows; NULL on failure. */
MYSQL_RES *mysql_link_ask(mysql_link *self, source_call *call, const char *sql, failure *why);

typedef struct {
    void (*start)(void *context, const mysql_row *columns); /* may be NULL */
    bool (*take)(void *context, mysql_row *row);            /* false stops the query */
    void *context;
    size_t most_rows; /* that `take` may want; 0 when that is not known */
} mysql_taker;

/* Runs one statement, and then resets the session. With no taker the server only prepares it. */
bool mysql_link_run(mysql_link *self, source_call *call, const char *sql, const mysql_taker *taker,
                    failure *why);
