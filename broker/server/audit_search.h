/* Reads the audit log backwards, and then the files PATH.1, PATH.2... that rotation has left. */
#pragma once
#include "broker/base/audit_entry.h"

/* Reads so little that the broker's loop is not held up. A page may thus be empty and yet have a
 * `next`. */
bool audit_search(const char *path, const audit_filter *wanted, audit_page *out, failure *why);
