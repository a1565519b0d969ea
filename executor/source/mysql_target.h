/* A mysql:// or mariadb:// URL: what may be in it, and the client that it sets up. */
#pragma once
#include "executor/source/driver.h"
#include "executor/source/rest_target.h"
#include <mysql.h>

typedef enum { TLS_DISABLE, TLS_PREFER, TLS_REQUIRE, TLS_VERIFY_FULL } mysql_tls;

typedef struct {
    rest_target url;    /* its path is the database */
    const char *socket; /* NULL for TCP */
    mysql_tls tls;
} mysql_target;

/* A driver's parse_target and confine. */
bool mysql_parse_target(const char *given, char **target, char **password, failure *why);
bool mysql_confine(const char *target, const text_list *folders, failure *why);

/* The caller releases *out, also after a failure. */
bool mysql_target_read(const char *target, mysql_target *out, failure *why);
void mysql_target_release(mysql_target *self);

/* A client that does not block and is yet to connect. It uses no option file, password or
 * certificate of the executor's own, and sends the server no file. The caller closes it. */
MYSQL *mysql_target_client(const mysql_target *self);
