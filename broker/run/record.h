/* A run as it is stored. */
#pragma once
#include "broker/run/run.h"

/* The caller releases the result. */
bytes *run_to_record(const run *self);
/* NULL when the record is absent or damaged. */
run *run_from_record(const bytes *record);
