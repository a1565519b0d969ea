/* The sources that a run may read beside its own. */
#pragma once
#include "broker/base/names.h"
#include "proto/plan.h"
#include "proto/request.h"

typedef struct {
    char name[NAME_MAX_BYTES + 1];
    char id[SOURCE_ID_SIZE + 1];
} other_source;

extern const shape other_source_shape;

/* It holds no pointers, so free(items) releases it. */
typedef LIST_OF(other_source) other_sources;

/* Adds the names that the request gives, in `also` or in its plan, beside its own `db`. */
void others_named_by(const run_request *request, text_list *names);
/* Borrowed, or NULL. */
const other_source *others_find(const other_sources *self, const char *name);
/* Refuses a plan with a block for any source but these and `own`. */
bool others_cover(const other_sources *self, const char *own, const run_plan *plan, failure *why);
/* A step's source_id for the block: "" for the run's own source. */
const char *others_id_for(const other_sources *self, const planned_block *block);
