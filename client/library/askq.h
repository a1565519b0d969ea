/* libaskq: ask questions of an askq broker, and read the runs that answer them.
 *
 * A client belongs to one thread at a time and does not survive fork; any number of clients may
 * exist. Text is UTF-8. Text that a function returns is borrowed from the run, unless it says
 * otherwise. The library installs no signal handler. */
#ifndef ASKQ_H
#define ASKQ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASKQ_API __attribute__((visibility("default")))

typedef struct askq_client askq_client;
typedef struct askq_run askq_run;

/* Such as "0.1.0". */
ASKQ_API const char *askq_version(void);

/* Clients. Opening does not wait for the broker. On failure the result is NULL, and *error, if
 * `error` is not NULL, is a message that the caller frees. */

/* Finds the broker as the askq command does: by ASKQ_BROKER, ASKQ_CREDENTIALS and ASKQ_KEY, or
 * else in the local home. */
ASKQ_API askq_client *askq_open_default(char **error);
/* `endpoints` is comma-separated. `credentials_path` may be NULL unless they are TCP. */
ASKQ_API askq_client *askq_open(const char *endpoints, const char *credentials_path,
                                const char *key, char **error);
/* Accepts NULL. Runs in flight go on at the broker. */
ASKQ_API void askq_close(askq_client *client);

/* Requests. Each returns a run that the caller frees, never NULL. When the request was refused or
 * no broker was reached, that run has the state "failed", an error and no id. */

/* These three wait until the run has finished. `request_json` is a request of the manual. */
ASKQ_API askq_run *askq_ask(askq_client *client, const char *db, const char *question);
ASKQ_API askq_run *askq_sql(askq_client *client, const char *db, const char *query);
ASKQ_API askq_run *askq_request(askq_client *client, const char *request_json);
/* Returns as soon as the run is stored. */
ASKQ_API askq_run *askq_submit(askq_client *client, const char *request_json);
ASKQ_API askq_run *askq_get(askq_client *client, const char *run_id);
ASKQ_API askq_run *askq_wait(askq_client *client, const char *run_id);
ASKQ_API askq_run *askq_cancel(askq_client *client, const char *run_id);

/* The bytes of an artifact, which the caller frees, or NULL with *error as above. */
ASKQ_API void *askq_artifact(askq_client *client, const char *run_id, const char *name,
                             size_t *size, char **error);

/* Many at a time. askq_send returns a ticket at once, and askq_receive gives the next run to
 * finish, or NULL after timeout_ms (-1 waits for ever) or a signal. */
ASKQ_API int64_t askq_send(askq_client *client, const char *request_json);
ASKQ_API askq_run *askq_receive(askq_client *client, int timeout_ms);
ASKQ_API int64_t askq_run_ticket(const askq_run *run);

/* Runs. */

/* Accepts NULL. */
ASKQ_API void askq_run_free(askq_run *run);
/* NULL for a request that was refused. */
ASKQ_API const char *askq_run_id(const askq_run *run);
ASKQ_API const char *askq_run_state(const askq_run *run);
/* Both are NULL when there is no error. */
ASKQ_API const char *askq_run_error_kind(const askq_run *run);
ASKQ_API const char *askq_run_error_message(const askq_run *run);
/* The whole run, as `askq get --json` prints it. */
ASKQ_API const char *askq_run_json(askq_run *run);

/* The answer. Without one the counts are 0. */
ASKQ_API size_t askq_run_column_count(const askq_run *run);
ASKQ_API size_t askq_run_row_count(const askq_run *run);
/* Whether rows were cut, from the answer or from anything that it was computed from. */
ASKQ_API bool askq_run_truncated(const askq_run *run);
/* Both are NULL past the last column. */
ASKQ_API const char *askq_run_column_name(const askq_run *run, size_t column);
ASKQ_API const char *askq_run_column_type(const askq_run *run, size_t column);
/* A cell's exact value as text, good until the next call of this function on the run. NULL for a
 * null, and outside the answer. */
ASKQ_API const char *askq_run_cell(askq_run *run, size_t row, size_t column);

#ifdef __cplusplus
}
#endif

#endif
