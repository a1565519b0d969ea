/* The command's own flags. A setting is a flag too, and is in common/settings/. */
#pragma once
#include "client/cli/invocation.h"
#include "client/console/flag.h"

/* The table, which ends in a row with a NULL name. */
const flag *flags_table(void);
/* Both give NULL when there is none. */
const flag *flag_named(const char *name);
const flag *flag_with_letter(char letter);

/* The flag as this command means it, or NULL if it takes none of that name. */
const flag *command_flag(const command *self, const char *name);
