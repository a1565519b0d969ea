/* `askq-broker export-results FOLDER` and `import-results FOLDER`, which copy between a folder and
 * the result store. Backups use them, and so does a move to another store. */
#pragma once
#include "common/failure.h"

bool is_results_command(int argc, char **argv);
/* Returns the exit status. */
int results_command(int argc, char **argv);
/* Notes in the home where the store is, for a backup that is made without the broker's settings.
 * `location` may be NULL. */
void results_note_location(const char *location);
