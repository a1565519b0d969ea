/* What goes into the audit log, and what is sought in it. */
#pragma once
#include "broker/base/names.h"
#include "common/buffer.h"

/* All is borrowed, and NULL where it does not apply. */
typedef struct {
    int64_t time;
    const char *event;
    const char *tenant;
    const char *user;
    const char *run;
    const char *db;
    bool by_model;
    const char *sql;
    const json_t *params;
    const char *question;
    const failure *error; /* its message may quote the data, and is not recorded */
    bool has_rows;
    int64_t rows;
    const json_t *details;
} audit_entry;

/* NULL text and a time of 0 ask for nothing. */
typedef struct {
    const char *tenant;
    const char *user;
    const char *db;
    const char *table;
    const char *event;
    const char *outcome;
    int64_t since;
    int64_t until;
    const char *cursor;
    int64_t limit;
} audit_filter;

typedef struct {
    buffer entries;  /* a JSON array, newest first */
    short_text next; /* "" at the log's end */
} audit_page;
