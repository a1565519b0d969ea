#include "proto/review.h"

static const shape_field correction_fields[] = {
    {"question", AS_TEXT(review_correction, question), .required = true,
     .max = REVIEW_TEXT_MAX_BYTES},
    {"sql", AS_TEXT(review_correction, sql), .required = true, .max = REVIEW_SQL_MAX_BYTES},
};
const shape review_correction_shape = {SHAPE_OF(review_correction, correction_fields)};
