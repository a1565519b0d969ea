/* The audit log: who did what, as one JSON object a line. */
#pragma once
#include "broker/base/env.h"

typedef struct audit audit;

/* Follows the audit_log setting. */
audit *audit_new(void);
/* Writes what is left. */
void audit_destroy(audit **self);

void audit_add(audit *self, const audit_entry *entry);
bool audit_read(audit *self, const audit_filter *wanted, audit_page *out, failure *why);
/* The file is opened for each write, so it can be rotated by renaming it. */
void audit_flush(audit *self);
