/* Mends what is wrong in the tokens themselves, before the query is parsed. */
#pragma once
#include "sql/mend/mender.h"

void mend_syntax(mender *self);
