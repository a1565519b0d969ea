/* The `connect` task, inside a reader: checks a source's target and options, and reads its catalog.
 */
#pragma once
#include "executor/reader/channel.h"
#include "executor/reader/seat.h"

/* Reports the target as it will be stored, and any password that was in it. */
bool connect_resolve(const order *given, order_report *report, failure *why);
/* The parts are the catalog, and the catalog without its `guard`. */
bool connect_read_catalog(seat *at, source_call *call, order_report *report, channel_parts *parts,
                          failure *why);
