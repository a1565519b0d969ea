/* Signed links, which need no key: the broker checks the token that ends the path. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler downloads_artifact;
exchange_handler downloads_csv;
exchange_handler downloads_json;
exchange_handler downloads_xlsx;
