/* The HTTP server: one thread and one event loop, in which a waiting request costs a descriptor. */
#pragma once
#include "gateway/http/exchange.h"

/* Whether a request's body is a file, so that its handler is called first: see
 * exchange_receive_file.
 */
typedef bool upload_test(const exchange *request);

/* Takes *link. Serves until SIGTERM or SIGINT, giving each complete request to `handler`. */
bool server_run(broker_link **link, exchange_handler *handler, upload_test *is_upload,
                failure *why);
