/* One jailed process as the worker sees it: three pipes and a folder. It waits as a spare, does one
 * job, and is killed. */
#pragma once
#include "proto/message.h"
#include "sandbox/fork_server.h"
#include "sandbox/scratch.h"
#include <czmq.h>

typedef struct inmate inmate;

/* What all inmates share. It outlives them. */
typedef struct {
    zloop_t *loop;
    fork_server *server;
    scratch *folders;
    block_limits limits;
} prison;

/* All borrowed until the handler returns. */
typedef struct {
    const message *reply; /* untrusted; NULL when the job failed */
    const failure *why;
    const buffer *printed;
    const prison *place;
    const char *folder;
} job_outcome;

typedef void job_handler(const job_outcome *outcome, void *context);

inmate *inmate_new(const prison *place, failure *why);
/* Removes its folder, so the process must have ended. */
void inmate_destroy(inmate **self);

const char *inmate_name(const inmate *self);
bool inmate_is_spare(const inmate *self);
bool inmate_is_working(const inmate *self);
/* Whether the fork server has yet to report its start, or its end after a kill. */
bool inmate_awaits_server(const inmate *self);

/* Gives a spare its job, and takes *job. The handler is called once, and never before this returns.
 * The time counts from the fork, so a block does not pay for the loading of pandas. */
void inmate_assign(inmate *self, message **job, int64_t timeout_ms, job_handler *handler,
                   void *context);
/* Kills the process; its job, if it has one, fails for this reason. */
void inmate_stop(inmate *self, const failure *why);
/* Kills one that has replied, or is past its time or its folder's limits. Call it often. */
void inmate_patrol(inmate *self);

/* News from the fork server. */
void inmate_forked(inmate *self);
void inmate_exited(inmate *self, int wait_status, int64_t cpu_ms);
