/* Mends a JSON value that was taken as text, and then used as something else. */
#pragma once
#include "sql/mend/mender.h"

void mend_json(mender *self);
