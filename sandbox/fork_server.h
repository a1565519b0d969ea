/* The worker's handle on the fork server: a Python process that has the libraries loaded and forks
 * a jail on request. It never sees a block or its data. askq_runner/server.py is the other end. */
#pragma once
#include "common/failure.h"
#include "sandbox/block_limits.h"

typedef struct fork_server fork_server;

/* Returns once a trial jail has held; pandas is loaded at the first fork. NULL when this machine
 * cannot give the isolation. */
fork_server *fork_server_start(const char *scratch_folder, const block_limits *limits,
                               failure *why);
/* Kills the server, and with it every jail. */
void fork_server_stop(fork_server **self);

enum { JAIL_PRINTED, JAIL_JOB, JAIL_REPLY, JAIL_PIPE_COUNT };

/* `name` stands for the jail in later requests and events. The descriptors are copied. A server
 * that is gone shows as an event, so neither of these fails. */
void fork_server_fork(fork_server *self, const char *name, int folder,
                      const int pipes[JAIL_PIPE_COUNT]);
void fork_server_kill(fork_server *self, const char *name);

typedef enum { SERVER_FORKED, SERVER_EXITED, SERVER_REFUSED, SERVER_GONE } server_event_kind;

typedef struct {
    server_event_kind kind;
    char name[80];
    int wait_status;
    int64_t cpu_ms;
    failure why; /* when refused or gone */
} server_event;

/* Whether a signal such as SIGSTOP has stopped it. */
bool fork_server_is_stopped(const fork_server *self);
/* Readable when there is an event. */
int fork_server_fd(const fork_server *self);
server_event fork_server_next_event(fork_server *self);
