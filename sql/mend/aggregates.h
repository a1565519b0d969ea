/* Mends an aggregate that stands where none may. */
#pragma once
#include "sql/mend/mender.h"

void mend_aggregates(mender *self);
