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
command_handler command_saved_add, command_saved_run, command_saved_list, command_saved_show;
command_handler command_saved_set, command_saved_remove;
command_handler command_schedule_add, command_schedule_list, command_schedule_run;
command_handler command_schedule_pause, command_schedule_resume, command_schedule_remove;
command_handler command_delivery_list, command_delivery_retry, command_webhook_secret;
command_handler command_get, command_wait, command_cancel, command_delete, command_artifact;
command_handler command_runs, command_dead_list, command_dead_retry;
command_handler command_db_add, command_db_set, command_db_list, command_db_show;
command_handler command_db_refresh, command_db_pause, command_db_resume, command_db_remove;
command_handler command_db_describe, command_db_notes, command_db_import, command_db_export;
command_handler command_note_add, command_note_import, command_note_list, command_note_remove;
command_handler command_review_add, command_review_list, command_review_show;
command_handler command_review_correct, command_review_remove;
command_handler command_tenant_create, command_tenant_set, command_tenant_list;
command_handler command_tenant_remove, command_quota_set, command_quota_list, command_usage;
command_handler command_key_create, command_key_list, command_key_revoke;
command_handler command_grant_add, command_grant_list, command_grant_remove, command_grant_open;
command_handler command_audit, command_person_list, command_person_remove;
command_handler command_cost, command_cap_set, command_cap_list, command_cap_remove;
command_handler command_price_set, command_price_list, command_price_remove;
command_handler command_credentials_create, command_credentials_list, command_credentials_revoke;
command_handler command_status, command_top, command_doctor;
command_handler command_up, command_down, command_restart, command_rotate_key;
command_handler command_backup, command_restore;
command_handler command_help, command_version, command_list_settings;
command_handler command_share, command_share_list, command_share_show, command_share_run,
    command_share_remove, command_pin, command_pin_list, command_pin_remove;
