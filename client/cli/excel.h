/* `--xlsx FILE`. */
#pragma once
#include "client/cli/invocation.h"

/* Before anything is run. */
bool excel_check_flags(invocation *call);
/* `reply` has an answer and its first rows. A failure leaves any earlier file as it was. */
bool excel_save(invocation *call, const message *reply);
