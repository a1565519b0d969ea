/* A run as it is stored. */
#pragma once
#include "broker/runs/logic/run.h"

/* The caller releases the result. */
bytes *run_to_record(const run *self);
/* Reads this format and every earlier one. NULL when the record is absent, damaged or newer. */
run *run_from_record(const bytes *record, const broker_config *config);
