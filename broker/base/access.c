#include "broker/base/access.h"

static const shape_field access_fields[] = {
    {"source", AS_CHARS(source_access, source_id)},
    {"grants", AS_TEXT(source_access, grants)},
    {"role", AS_FLAG(source_access, has_role)},
    {"by_person", AS_FLAG(source_access, by_person)},
};
const shape source_access_shape = {SHAPE_OF(source_access, access_fields)};

void source_access_release(source_access *self)
{
    shape_release(&source_access_shape, self);
}
