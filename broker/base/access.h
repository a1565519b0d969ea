/* An access: how much of one source someone reads. */
#pragma once
#include "broker/base/names.h"
#include "proto/shape.h"

enum { GRANT_ID_SIZE = 16 };

typedef struct {
    char source_id[SOURCE_ID_SIZE + 1];
    /* The ids of the grants that it adds up, in order and with nothing between them. NULL for the
     * whole source. */
    char *grants;
    bool has_role;
    bool by_person; /* the database picks rows by who asks */
} source_access;

extern const shape source_access_shape;

void source_access_release(source_access *self);
#define AUTO_ACCESS __attribute__((cleanup(source_access_release)))
