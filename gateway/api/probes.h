/* Routes for a supervisor or a monitor. */
#pragma once
#include "gateway/http/exchange.h"

exchange_handler probes_alive;
exchange_handler probes_ready;
exchange_handler probes_metrics;
