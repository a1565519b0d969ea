#include "eval/data/outcome.h"
#include "common/text.h"

static const shape_field outcome_fields[] = {
    {"sql", AS_TEXT(query_outcome, sql)},
    {"plan", AS_JSON(query_outcome, plan)},
    {"error", AS_FAILURE(query_outcome, error)},
    {"columns", AS_JSON(query_outcome, columns)},
    {"row_count", AS_INTEGER(query_outcome, row_count), .when_default = DEFAULT_WRITTEN},
    {"truncated", AS_FLAG(query_outcome, truncated), .when_default = DEFAULT_WRITTEN},
    {"preview", AS_JSON(query_outcome, preview)},
    {"digest", AS_TEXT(query_outcome, digest)},
};
const shape query_outcome_shape = {SHAPE_OF(query_outcome, outcome_fields),
                                   KEEPS_ORIGINAL(query_outcome, recorded)};

void outcome_reset(query_outcome *self)
{
    query_outcome query = {.sql = text_copy(self->sql), .plan = json_incref(self->plan)};
    shape_release(&query_outcome_shape, self);
    *self = query;
}

json_t *outcome_to_json(const query_outcome *self)
{
    json_t *object = shape_to_json(&query_outcome_shape, self);
    if (!self->recorded && !self->digest) {
        json_object_del(object, "row_count");
        json_object_del(object, "truncated");
    }
    return object;
}

const char *outcome_digest(const query_outcome *self)
{
    return self->truncated ? NULL : self->digest;
}
