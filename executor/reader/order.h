/* What the executor tells a reader to do, and the reader's report. A task is decoded into an order
 * once, as it arrives. */
#pragma once
#include "proto/source.h"
#include "proto/step.h"

typedef enum {
    ORDER_QUERY,
    ORDER_CHECK,
    ORDER_CONNECT,
    ORDER_PROBE,
    /* The first half of a new source's `connect`, which is no task of its own. It checks the target
     * before the reader has met any of the source's bytes, so its report can be believed. */
    ORDER_RESOLVE,
} order_kind;

typedef struct {
    char *id;
    json_t *sql; /* a string, in which a NUL is for the guard to refuse */
} order_query;

typedef struct {
    order_kind kind;
    char *run;
    int64_t timeout_ms;
    int64_t spent_ms; /* of that, in earlier readers */
    bool by_model;
    bool mend;
    bool doubts;
    task_asker *asker;
    bool basis;
    json_t *params; /* for a query or a check; NULL leaves colons as they are */

    json_t *sql; /* for a query; as in order_query */
    int64_t row_cap;
    bool format;
    bool digest;
    bool exact_digest;
    bool in_groups;
    int64_t preview;              /* how many of its rows */
    LIST_OF(order_query) queries; /* for a check */
    bool knock;                   /* for a probe that only asks whether the source is back */
    bool any_path;                /* for resolving */
    text_list folders;
    char *uploader; /* the tenant, whose uploads count as one of its folders */

    int64_t seat;
    /* The executor leaves these three out when the seat has the source already. They
     * come with two parts, for a dialect of SQL: the catalog and the notes. */
    source_info *source;
    char *password;
    json_t *guard;
} order;

extern const shape order_shape;

/* Checks a task's fields. After a failure *out owns nothing. */
bool order_from_task(const json_t *fields, order *out, failure *why);
void order_release(order *self);

/* The parts travel beside it: a query's table, or the two forms of a catalog. */
typedef struct {
    failure *error;
    char *step;      /* the query that a check refused */
    json_t *outputs; /* these three arrays go to the broker as they are */
    json_t *warnings;
    json_t *checks;
    table_preview *preview;
    mend_list mends;
    doubt_list doubts;
    text_list looks;
    text_list filters;
    json_t *basis;
    int64_t table_count;
    bool by_person; /* some table of the catalog is */
    bool schema_changed;
    bool interrupted;

    /* For the executor alone. */
    bool wants_new_jail;
    int64_t group_rows; /* above 0, this is only a row group, and the order goes on */
    char *target;       /* resolved */
    char *dialect;
    char *password;
} order_report;

extern const shape order_report_shape;
/* The fields that a task's result takes over. */
extern const shape order_result_shape;

void order_report_release(order_report *self);

#define AUTO_ORDER __attribute__((cleanup(order_release)))
#define AUTO_REPORT __attribute__((cleanup(order_report_release)))
