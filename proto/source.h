/* A database that askq may read, as a task carries it, and its options. */
#pragma once
#include "proto/shape.h"

/* The most that a model may see. Each level includes those before it. */
typedef enum { PRIVACY_LEVEL_SCHEMA, PRIVACY_LEVEL_SAMPLES, PRIVACY_LEVEL_RESULTS } privacy_level;
extern const char *const privacy_level_names[];

/* A view of `given`. A ceiling of 0 is none. */
typedef struct {
    text_list allow;
    text_list deny;
    text_list functions;
    privacy_level privacy;
    char *timezone;
    double max_timeout; /* in seconds */
    int64_t max_rows;
    int64_t max_concurrent;
    char *site;
    bool immutable;
    json_t *given; /* every option as it was sent, known or not; NULL for none */
} source_options;

extern const shape source_options_shape;

/* Whether its lists keep any table or column from being seen. */
bool source_options_hide(const source_options *self);

/* Applies `changes`, in which null removes an option, to `stored`. Either may be NULL. An unknown
 * option is refused, unless it is stored already: that one is kept, and adds `unknown_field` to the
 * array `warnings`. Release *out with shape_release; after a failure it owns nothing. */
bool source_options_change(const source_options *stored, const json_t *changes, source_options *out,
                           json_t *warnings, failure *why);

typedef struct {
    char *id;
    int64_t revision;
    char *name;
    char *dialect; /* NULL until an executor has first connected */
    source_options options;
    char *catalog; /* the versions of its documents */
    char *notes;
    char *names;  /* for planners only */
    char *target; /* these two go to executors only */
    char *secret; /* the sealed password */
} source_info;

/* Decode it leniently: its options are whatever was stored. */
extern const shape source_info_shape;
