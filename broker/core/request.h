/* A client's request, from its arrival to its one reply. */
#pragma once
#include "broker/core/records.h"

typedef void run_handler(broker *self, request *asked, run *found);

struct request {
    TAILQ_ENTRY(request) entry;
    TAILQ_ENTRY(request) waiting; /* on a run, or for a permit */
    peer from;
    message *body;
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1];
    bool admin;
    bool owner;
    bool repeated;
    digest key_hash;
    run_handler *with_run; /* what to do once its run is found */
    message *answer;       /* a reply that waits for its part */
    bytes *followed;       /* the record of the run that a submission follows */
};

/* Takes *body. The broker frees the request if it is never answered. */
request *request_new(broker *self, const peer *from, message **body);
void request_free(broker *self, request *asked);

/* Authenticates a client's message and passes it to its handler. */
void request_route(broker *self, request *asked);
/* Whether it is one of the calls that only workers make. */
bool request_is_workers(const request *asked);
/* False once the key has been revoked. */
bool request_key_stands(broker *self, const request *asked);

const char *request_text(const request *asked, const char *name);
json_t *request_field(const request *asked, const char *name);

/* Each of these ends the request. The reply leaves once every change so far is stored. */

/* `fields` is handed over, and may be NULL. */
void reply(broker *self, request *asked, json_t *fields);
void reply_with(broker *self, request *asked, message **answer);
/* Adds a stored blob to *answer as its part. */
void reply_with_blob(broker *self, request *asked, message **answer, const char *key,
                     const char *name, size_t size);
void refuse_with(broker *self, request *asked, const failure *why);
__attribute__((format(printf, 4, 5))) void refuse(broker *self, request *asked, const char *kind,
                                                  const char *format, ...);
