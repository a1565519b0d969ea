/* Blocking HTTP exchanges with a source, within a call's deadline. */
#pragma once
#include "executor/source/driver.h"
#include "executor/source/rest_target.h"

typedef struct rest_client rest_client;

typedef struct {
    const char *url;
    const char *body;       /* NULL for a GET */
    bool is_form;           /* otherwise the body is JSON */
    const char *headers[6]; /* whole lines; ends at the first NULL */
    const char *basic_user; /* with the source's password */
} rest_request;

typedef struct {
    long status;
    json_t *body;     /* NULL unless it is JSON; see json_rows_parse for its numbers */
    json_t *warnings; /* the text of each Warning header */
    double retry_after_s;
} rest_reply;

/* Keeps its connections between exchanges. Refuses a time zone other than UTC, which these sources
 * cannot honour. NULL on failure. */
rest_client *rest_client_new(const source_config *config, const rest_target *target, failure *why);
void rest_client_destroy(rest_client **self);

/* True for a complete reply of any status. On a cancel or at the deadline, the connection is
 * closed. The caller releases *reply, also after a failure. */
bool rest_exchange(rest_client *self, source_call *call, const rest_request *request,
                   rest_reply *reply, failure *why);
void rest_reply_release(rest_reply *self);

/* Fails with the kind and cause that the reply's status calls for. `detail` is the server's own
 * text, or NULL; the source's password is struck out of it. */
bool rest_fail(const rest_client *self, const rest_reply *reply, const char *service,
               const char *detail, failure *why);

#define AUTO_REPLY __attribute__((cleanup(rest_reply_release)))
