/* Every HTTP route. openapi.json describes the same ones, and a test holds the two together. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler routes_dispatch;
