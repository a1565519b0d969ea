/* The kinds of step that a run is made of, and what a worker reports of one. */
#pragma once
#include "proto/doubt.h"
#include "proto/preview.h"
#include "proto/shape.h"

typedef enum { ROLE_PLANNER, ROLE_EXECUTOR, ROLE_SANDBOX, ROLE_COURIER, ROLE_COUNT } role;

const char *role_name(role which);
/* ROLE_COUNT for an unknown name. */
role role_named(const char *name);

typedef enum {
    STEP_PLAN,
    STEP_REPAIR,
    STEP_CHECK,   /* guards a plan's queries */
    STEP_COMPILE, /* compiles its Python */
    STEP_QUERY,
    STEP_PYTHON,
    STEP_CRITIQUE,
    STEP_CAPTION,
    STEP_PROBE, /* a small query whose rows a model asked to see before it plans */
} step_kind;

/* As stored. */
extern const char *const step_kind_names[];

typedef struct {
    role role;
    const char *task;        /* the `kind` of the task that does it */
    const char *waiting_for; /* in the view of a run that waits for it */
    bool is_block;           /* of the plan; its result has parts */
    bool is_optional;        /* its failure leaves the answer standing */
} step_traits;

const step_traits *step_traits_of(step_kind kind);

/* Where the broker keeps a part of a result. Whatever a worker puts here is replaced. */
typedef struct {
    char name[32];
    int64_t size;
    bool unstored;   /* it was only ever in the broker's memory */
    char folder[64]; /* of its pieces; "" when it lies beside the run's record */
    int64_t pieces;
    bool in_redis; /* the folder is, and not in the result store */
} kept_part;

/* A table's header. */
typedef struct {
    json_t *columns;
    json_t *types;
    json_t *meanings;  /* NULL when no column has one */
    int64_t row_count; /* -1 when unknown */
    bool truncated;
    char format[32];
    json_t *chart; /* as proto/chart/chart.h has it, or NULL */
    char *digest;
    kept_part part;
    json_t *group_rows; /* the broker's too: when each piece is a row group, their row counts */
} step_output;

typedef struct {
    char *name;
    char *media_type;
    kept_part part;
} step_artifact;

typedef struct {
    int64_t model_calls;
    int64_t input_tokens;
    int64_t output_tokens;
} model_usage;

extern const shape model_usage_shape;

/* A model's query, as an executor changed it. */
typedef struct {
    char *block; /* its id, in a check; else NULL */
    char *sql;
} query_mend;

typedef LIST_OF(query_mend) mend_list;
extern const shape query_mend_shape;

/* A worker's `done`. */
typedef struct {
    failure *error;
    char *block; /* the id of the one that a check's error concerns */
    double ms;   /* below 0 when no worker reported */
    json_t *warnings;
    doubt_list doubts;

    /* From an executor. */
    mend_list mends;
    text_list looks;   /* the queries by which it confirmed a doubt or a mend */
    text_list filters; /* the tables' default filters that the query applies */
    json_t *basis;     /* as sql/basis.h has it, or NULL */

    /* Of a block. */
    LIST_OF(step_output) outputs;
    LIST_OF(step_artifact) artifacts;
    char *printed;
    table_preview *preview;

    /* From a planner. */
    json_t *plan;     /* as written, so perhaps invalid */
    char *reply;      /* that held no plan */
    text_list probes; /* in place of a plan */
    char *rationale;
    bool is_verified; /* the plan is an example's, and no model's */
    text_list tables_used;
    text_list definitions; /* the glossary terms that the question calls for */
    double confidence;     /* below 0 when none was stated */
    char *problem;
    char *caption;
    json_t *trace;
    model_usage *usage;
} step_result;

extern const shape step_result_shape;

/* The caller destroys these. Fields of the wrong type count as absent. */
step_result *step_result_decode(const json_t *from);
step_result *step_result_copy(const step_result *from);
step_result *step_result_of_failure(const failure *why);
void step_result_destroy(step_result **self);
/* Those of its outputs, and then those of its artifacts. */
size_t step_result_part_count(const step_result *self);
kept_part *step_result_part(const step_result *self, size_t index);

typedef enum { REPAIR_ERROR, REPAIR_EMPTY, REPAIR_CRITIQUE, REPAIR_DOUBT } repair_cause;
typedef enum { FAILED_IN_PLAN, FAILED_IN_CHECK, FAILED_IN_EXECUTION } repair_stage;

/* What a planner is told about the plan that it is to repair. */
typedef struct {
    repair_cause cause;
    repair_stage stage;
    json_t *plan;
    char *reply;
    char *block;
    failure *error;
    char *printed;
    doubt_list doubts;
} repair_brief;

extern const shape repair_brief_shape;
