/* A database that askq may read, as a task carries it, and its options. */
#pragma once
#include "proto/shape.h"

/* The most that a model may see. Each level includes those before it. */
typedef enum { PRIVACY_LEVEL_SCHEMA, PRIVACY_LEVEL_SAMPLES, PRIVACY_LEVEL_RESULTS } privacy_level;
extern const char *const privacy_level_names[];

enum { GRANTS_ADDED_MAX = 32 };

/* What one grant shows of a source: with no lists, all of it. */
typedef struct {
    text_list allow;
    text_list deny;
} grant_lists;

/* The grants that a task runs under. It reads what the source's own lists and any of these show. */
typedef struct {
    LIST_OF(grant_lists) lists;
    char *role; /* in the database, or NULL */
} grant_terms;

extern const shape grant_terms_shape;

/* Who asks, as a database and a model are told. */
typedef struct {
    char *user;
    json_t *attributes; /* texts by their names, or NULL */
} task_asker;

extern const shape task_asker_shape;

typedef enum { DECIMAL_UNSAID, DECIMAL_POINT, DECIMAL_COMMA } decimal_option;
typedef enum { DATE_ORDER_UNSAID, DATE_ORDER_DMY, DATE_ORDER_MDY, DATE_ORDER_YMD } date_order;
enum { HEADER_ROW_UNSAID = -1, HEADER_ROW_MAX = 100 };

/* What settles how a CSV file or a worksheet is read. */
typedef struct {
    char *delimiter;
    char *encoding;
    decimal_option decimal;
    date_order date_order;
    int64_t header_row; /* 0 when there is no header */
} file_options;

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
    file_options files;
    text_list personal;  /* patterns of the columns whose personal data may be sampled */
    grant_terms *grants; /* NULL for the whole source. Only the broker sets it */
    json_t *given;       /* every option as it was sent, known or not; NULL for none */
} source_options;

extern const shape source_options_shape;

/* Whether its lists or grants may keep a table or column from being seen. */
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
