/* What was noticed in reading a file, for the people who rely on it. No remark quotes a cell, so
 * that any may be shown at any level of privacy. */
#pragma once
#include "proto/shape.h"

typedef enum {
    REMARK_TIDIED,   /* told when the source is added */
    REMARK_DOUBTFUL, /* told with every answer from the table, too */
    REMARK_REFUSED,  /* the table cannot be used */
    REMARK_UNIT,     /* the column's comment */
    REMARK_RENAMED,  /* the message is the name that the column shares with an earlier one */
} remark_level;

typedef struct {
    remark_level level;
    char *column; /* NULL when it is about the table. If the column is hidden, so is the remark */
    char *message;
} file_remark;

typedef LIST_OF(file_remark) remark_list;

extern const shape file_remark_shape;

__attribute__((format(printf, 4, 5))) void remark_add(remark_list *self, remark_level level,
                                                      const char *column, const char *format, ...);
/* Of a column that might be taken for numbers or dates. */
void remark_on_text_column(remark_list *self, const char *column, const char *reason);
/* Whether there is a refusal that hiding a column would not lift. */
bool remarks_refuse_table(const remark_list *self);
void remarks_release(remark_list *self);

/* Some rows of a file, by their numbers as a spreadsheet shows them. */
typedef struct {
    int64_t count;
    int64_t first;
} row_tally;

static inline void tally_add(row_tally *self, int64_t row)
{
    if (self->count++ == 0)
        self->first = row;
}

/* Adds "WHAT (row 4)" or "WHAT (row 4 and 2 more)", unless there is no row. */
void remark_rows(remark_list *self, remark_level level, const char *column, row_tally rows,
                 const char *what);
