/* What a client asks for when it submits a run. docs/runs.md describes the fields. */
#pragma once
#include "proto/shape.h"

typedef enum { MODE_FAST, MODE_ACCURATE, MODE_DEBUG } run_mode;
extern const char *const run_mode_names[];

/* Beside its own. */
enum { OTHER_SOURCES_MAX = 3 };

/* A number of 0 was not given. */
typedef struct {
    char *db;
    char *db_id;    /* another name for `db`; NULL once decoded */
    text_list also; /* other sources that a question may read */
    char *question; /* exactly one of these three */
    char *sql;
    json_t *plan; /* unchecked: a wrong plan makes a failed run */
    char *evidence;
    run_mode mode;
    char *follow;
    char *idempotency_key;
    bool caption;
    bool plan_only;
    bool unlisted; /* it is no conversation of a person's */
    int64_t candidates;
    int64_t row_cap;
    double timeout; /* these two in seconds */
    double deadline;
    json_t *options; /* planners get them as given, since a newer one may know more of them */
    json_t *params;  /* see proto/params.h */
    char *webhook;

    /* The broker sets these, from a saved question and from the schedule that runs it. */
    char *saved;
    char *description;
    char *schedule;
} run_request;

extern const shape run_request_shape;

/* Unknown fields and options add to the array `warnings`, which may be NULL. Release *out with
 * shape_release; after a failure it owns nothing. */
bool request_decode(const json_t *from, run_request *out, json_t *warnings, failure *why);
/* Whether a request, or its `options`, has a field of this name. */
bool request_knows_field(const char *name);
bool request_knows_option(const char *name);
bool request_equal(const run_request *left, const run_request *right);

typedef enum {
    OPTION_CARDS,
    OPTION_MSCHEMA,
    OPTION_DIVIDE,
    OPTION_BARE,
    OPTION_COMPACT
} style_option;
typedef enum { OPTION_AUTO, OPTION_ALWAYS, OPTION_NEVER } retrieval_option;
typedef enum { OPTION_VARY_ALL, OPTION_VARY_TEMPERATURE } vary_option;
extern const char *const style_option_names[];

enum { EXAMPLES_MAX = 20 };

/* Every option of a request. docs/planner.md describes them. It owns nothing. */
typedef struct {
    /* The broker's. */
    int64_t repairs;
    bool repair_empty;
    bool critique;
    bool mend;
    bool doubts;
    int64_t probes; /* rounds; the planner reads it too */

    /* The planner's, which refuses a wrong value. */
    style_option style;
    retrieval_option retrieval;
    vary_option vary;
    double examples;
    double temperature;
    bool bm25;
    bool embeddings;
    bool key_hop;
    bool values;
    bool samples;
    bool hints;
    bool python;
    bool structured;
    bool skeleton;
} request_options;

/* Decoding by it refuses only a wrong value of the planner's. */
extern const shape request_options_shape;

/* Changes the members of *self for which `given`, which may be NULL, has a value of the right
 * type. The rest keep the caller's defaults. */
void request_options_apply(request_options *self, const json_t *given);
