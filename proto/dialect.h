/* A query language, and the kind of source that speaks it. The rows are in dialects.def. */
#pragma once
#include "common/failure.h"

/* Every list ends in NULL. */
typedef struct {
    const char *name;
    const char *title;

    const char *fence;               /* its tag in Markdown */
    const char *const *other_fences; /* that a model may use for it */
    const char *table_heading;
    char quote; /* for strings */
    bool is_sql;
    const char *const *first_words; /* of a statement */
    bool starts_with_table;         /* a query may also begin with a table's name */

    const char *const *schemes; /* of its targets; NULL when a target is a path */
    bool is_file;               /* its executors must see this machine's files */
    bool reads_formats;         /* those of proto/file_format.h, and no other file */
    bool takes_lists;           /* the options allow, deny and functions are enforced */
    bool takes_role;            /* a grant may name a role, in which its queries run */
    bool needs_no_ability;      /* an executor that announces no abilities has it all the same */
} dialect;

size_t dialect_count(void);
const dialect *dialect_at(size_t index);
/* NULL when there is none, also for NULL. */
const dialect *dialect_find(const char *name);
/* Plain SQL when there is none, which is enough for writing a prompt. */
const dialect *dialect_or_sql(const char *name);
/* For a message: "postgres://, mysql:// or ...". The caller frees it. */
char *dialect_list_schemes(void);
/* By the target's scheme. A target with no scheme is a path, which goes by its ending until an
 * executor has seen what is there. */
const dialect *dialect_of_target(const char *target, failure *why);
