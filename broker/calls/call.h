/* A call: a message from a client or a worker, from its arrival to its one reply. */
#pragma once
#include "broker/base/identity.h"
#include "broker/store/documents.h"

/* All that are unanswered. */
typedef struct calls calls;

typedef struct call {
    peer from;
    message *body;
    identity who;              /* a worker's has no user */
    TAILQ_ENTRY(call) waiting; /* for the one list that it waits in, if any */

    calls *owner; /* the rest is call.c's */
    TAILQ_ENTRY(call) entry;
    message *answer; /* that waits for its part */
    bool repeated;
} call;

typedef TAILQ_HEAD(call_list, call) call_list;

typedef struct {
    /* Passes a call to its handler. */
    void (*route)(void *context, call *asked);
    /* Hears of each reply. */
    void (*answered)(void *context, const call *asked, const message *answer);
    void *context;
} call_router;

calls *calls_new(const broker_env *env, storage *store, call_router router);
/* Frees the calls that were never answered. */
void calls_destroy(calls **self);
/* Takes *body. */
call *call_new(calls *owner, const peer *from, message **body);
/* Empties the list. Each call starts over, with the rights that its key has now. */
void calls_route_again(call_list *list);

const char *call_text(const call *asked, const char *name);
json_t *call_field(const call *asked, const char *name);
bool call_flag(const call *asked, const char *name);

/* Each of these ends the call. The reply leaves once every change so far is stored. */

/* `fields` is handed over, and may be NULL. */
void reply(call *asked, json_t *fields);
void reply_with(call *asked, message **answer);
/* Adds a stored blob to *answer as its part. */
void reply_with_blob(call *asked, message **answer, const char *key, const char *name, size_t size);
/* With no part when there is no such document. `fields` is handed over. */
void reply_with_document(call *asked, json_t *fields, const char *key, const char *which,
                         const document *stored);
void refuse_with(call *asked, const failure *why);
__attribute__((format(printf, 3, 4))) void refuse(call *asked, const char *kind, const char *format,
                                                  ...);
/* For a reply that depends on nothing unstored. */
void reply_at_once(call *asked, message **answer);

/* Part 0, borrowed. Without one, the call is refused. */
bytes *call_content(call *asked);
