/* The audit log: who ran which query, as one JSON object a line. */
#pragma once
#include "broker/base/env.h"

typedef struct audit audit;

/* Follows the audit_log setting. */
audit *audit_new(void);
/* Writes what is left. */
void audit_destroy(audit **self);

void audit_add(audit *self, const audit_entry *entry);
/* The file is opened for each write, so it can be rotated by renaming it. */
void audit_flush(audit *self);
