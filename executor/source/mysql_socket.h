/* One connection to MySQL or MariaDB, on which every wait ends at a call's deadline or cancel. */
#pragma once
#include "executor/source/mysql_target.h"

/* Start from {0}. */
typedef struct {
    MYSQL *client;           /* NULL while closed */
    const source_call *call; /* whose deadline and cancel end a wait */
    bool is_cut;             /* a wait was given up, so every operation now fails at once */
} mysql_socket;

/* After a failure the client stays, for its error, until it is closed. */
bool mysql_socket_open(mysql_socket *self, const mysql_target *target, const char *password);
void mysql_socket_close(mysql_socket *self);
void mysql_socket_cut(mysql_socket *self);

/* Runs askq's own statement. *rows, if they are asked for, are then the caller's to free. */
bool mysql_socket_send(mysql_socket *self, const char *sql, MYSQL_RES **rows);

/* Waits for what an operation of libmariadb asks for, and gives what to continue it with. */
int mysql_socket_wait(mysql_socket *self, int wanted);
/* Runs the operation NAME(handle, ...) to its end, with its result in *result. */
#define MYSQL_AWAIT(socket, name, result, ...)                                                     \
    for (int wanted = name##_start(result, __VA_ARGS__); wanted;)                                  \
    wanted = name##_cont(result, MYSQL_FIRST(__VA_ARGS__, 0), mysql_socket_wait(socket, wanted))
#define MYSQL_FIRST(first, ...) first

void mysql_rows_release(MYSQL_RES **rows);
#define AUTO_ROWS __attribute__((cleanup(mysql_rows_release)))
