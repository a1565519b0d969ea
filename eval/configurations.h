/* Named configurations: which of the planner's stages are on. */
#pragma once
#include "proto/shape.h"

typedef struct {
    const char *name;
    const char *base;    /* the configuration that it adds to, or NULL */
    const char *changes; /* a request's fields, as JSON */
    const char *summary;
} configuration;

/* The table, which ends in a row with a NULL name. */
const configuration *configurations_table(void);
/* A new object of the request's fields, with `options` present. `overrides` lists "name=value". */
json_t *configuration_request(const char *name, const text_list *overrides, failure *why);
