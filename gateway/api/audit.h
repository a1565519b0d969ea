/* Routes about what people did and what it cost. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler audit_search, audit_spending;
