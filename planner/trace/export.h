/* Sends spans to an OTLP/HTTP collector in the background. The backlog is bounded, and spans past
 * the bound are dropped, so a dead collector slows nothing. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

/* Whether a collector is set. */
bool trace_export_start(void);
/* Call it after fibers_stop. */
void trace_export_stop(void);

/* Copies a list of spans into the backlog. */
void trace_export_add(const json_t *spans);
