/* An instance of DuckDB in memory, whose statements stop at a call's deadline or cancel, and take
 * its values for their marks. */
#pragma once
#include "executor/source/call.h"
#include "proto/shape.h"

typedef struct duck_engine duck_engine;

/* Starts no thread and reads no source, so a jail may close after it. NULL on failure. */
duck_engine *engine_open(failure *why);
void engine_close(duck_engine **self);

typedef struct {
    const char *timezone;
    const char *folder; /* that it may read and write */
    const char *spill;  /* inside that */
    text_list paths;    /* that it may read */
} engine_bounds;

/* Starts its threads, holds it to the bounds, and then forbids any change of a setting. */
bool engine_lock(duck_engine *self, source_call *call, const engine_bounds *bounds, failure *why);

/* The cells last until it returns. False stops the statement, which is no failure. */
typedef bool row_sink(void *context, const cell *cells, size_t count);

/* These take askq's own SQL, whose results must need no cast (see duck_type_cast). */
bool engine_read(duck_engine *self, source_call *call, const char *sql, row_sink *sink,
                 void *context, failure *why);
/* A new array of rows, each an array; NULL on failure. */
__attribute__((format(printf, 4, 5))) json_t *engine_rows(duck_engine *self, source_call *call,
                                                          failure *why, const char *format, ...);
__attribute__((format(printf, 4, 5))) bool engine_run(duck_engine *self, source_call *call,
                                                      failure *why, const char *format, ...);
/* NULL unless that cell of one of engine_rows' rows is text. */
const char *row_text(const json_t *row, size_t column);

typedef struct {
    char *name;
    column_type type;
    const char *cast; /* see duck_type_cast */
} result_column;

typedef LIST_OF(result_column) result_columns;
void result_columns_release(result_columns *self);
#define AUTO_RESULT_COLUMNS __attribute__((cleanup(result_columns_release)))

/* Binds a query's names and types, and runs nothing. */
bool engine_describe(duck_engine *self, source_call *call, const char *query, result_columns *out,
                     failure *why);

/* As engine_read, for a query of any types, which engine_describe gave. It must not end in a
 * semicolon. */
bool engine_read_cast(duck_engine *self, source_call *call, const char *query,
                      const result_columns *columns, row_sink *sink, void *context, failure *why);

/* The caller frees these. */
char *duck_quote_text(const char *text);
char *duck_quote_name(const char *name);
