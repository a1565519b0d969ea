/* What an admin makes of an answer that someone called wrong. */
#pragma once
#include "proto/shape.h"

enum { REVIEW_TEXT_MAX_BYTES = 2000, REVIEW_SQL_MAX_BYTES = 12000 };

typedef struct {
    char *question; /* that stands without its conversation */
    char *sql;
} review_correction;

extern const shape review_correction_shape;
