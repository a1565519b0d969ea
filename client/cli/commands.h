/* The table of commands, and their handlers. */
#pragma once
#include "client/cli/invocation.h"

/* The table, which ends in a row with a NULL name. */
const command *commands_table(void);
/* The command that one or two words name. `second` may be NULL. */
const command *command_find(const char *first, const char *second, failure *why);
/* Whether the command's first word is `word`. */
bool command_is_in_group(const command *self, const char *word);

command_handler command_ask, command_sql, command_run, command_replay, command_context;
command_handler command_batch;
command_handler command_get, command_wait, command_cancel, command_delete, command_artifact;
command_handler command_runs, command_dead_list, command_dead_retry;
command_handler command_db_add, command_db_set, command_db_list, command_db_show;
command_handler command_db_refresh, command_db_remove;
command_handler command_status, command_top;
command_handler command_up, command_down;
command_handler command_help, command_version, command_list_settings;
