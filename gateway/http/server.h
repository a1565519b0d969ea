/* The HTTP server: one thread and one event loop, in which a waiting request costs a descriptor. */
#pragma once
#include "gateway/http/exchange.h"

/* Takes *link. Serves until SIGTERM or SIGINT, giving each complete request to `handler`. */
bool server_run(broker_link **link, exchange_handler *handler, failure *why);
