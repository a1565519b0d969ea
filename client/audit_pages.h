/* Reading the audit log through the broker, a page at a time. */
#pragma once
#include "proto/message.h"

/* The fields of an `audit` request that choose its entries. It ends in NULL. */
extern const char *const audit_filter_names[];

/* Appends the reply's entries to the array. Gives the cursor from which to go on, borrowed from the
 * reply, or NULL at the log's end. */
json_t *audit_page_take(const message *reply, json_t *entries);
