/* A plan, written as a model would write it. */
#pragma once
#include "common/buffer.h"
#include "proto/dialect.h"
#include "proto/shape.h"

/* Each may be NULL. */
typedef struct {
    char *id;
    char *db;
    char *sql;
    char *output_var;
    char *code;
} written_block;

/* A view of `given`. Unlike a run_plan it need not be valid, since a model is shown its mistakes.
 */
typedef struct {
    LIST_OF(written_block) blocks;
    json_t *given;
} written_plan;

extern const shape written_plan_shape;

typedef enum { PYTHON_IN_JSON, PYTHON_IN_FENCE } python_form;

/* The plan's query if that is all that it has, or else NULL. Borrowed. `plan` may be NULL. */
const char *plan_lone_query(const written_plan *plan);
/* Appends each block's query or Python after a line break. `plan` may be NULL. */
void plan_append_code(buffer *out, const written_plan *plan);
/* Appends a lone query in a fence. So goes a query with Python that reads it as `df`, if that is
 * the form, and queries that name their sources as reply/labelled.h has it. Any other plan is JSON.
 */
void plan_append_for_model(buffer *out, const written_plan *plan, const dialect *language,
                           python_form form);
