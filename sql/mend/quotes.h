/* Puts quotes round a name of the catalog that cannot be written without them. */
#pragma once
#include "sql/mend/mender.h"

void mend_quotes(mender *self);
