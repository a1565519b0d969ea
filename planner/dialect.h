/* What the planner needs to know of a query language. Its hints are prompts/dialect-NAME.txt. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    const char *title;
    const char *fence; /* its tag in Markdown */
    const char *table_heading;
    char quote; /* for strings */
    bool is_sql;
    const char *const *first_words; /* of a statement; NULL-terminated */
    bool starts_with_table;         /* a query may also begin with a table's name */
    bool lacks_statistics;          /* has no median or standard deviation */
} dialect;

/* Never NULL: an unknown one is taken for SQL. */
const dialect *dialect_of(const json_t *source);
