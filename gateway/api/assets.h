/* The web interface and the OpenAPI document. They are read once, so no path that a caller sends
 * ever reaches the file system. */
#pragma once
#include "gateway/http/exchange.h"

bool assets_load(failure *why);
void assets_unload(void);

exchange_handler assets_serve;
