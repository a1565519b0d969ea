#include "client/cli/commands.h"
#include "common/buffer.h"
#include "common/text.h"
#include <string.h>

#define ANSWER "json csv xlsx chart"
#define RUNNING "row-cap timeout deadline idempotency-key webhook detach " ANSWER
#define SUBMISSION "db " RUNNING
#define SOURCE                                                                                     \
    "password-stdin password-prompt allow deny function personal privacy timezone max-timeout "    \
    "max-rows max-concurrent site immutable delimiter encoding decimal date-order header-row json"
#define LIMITS "questions tokens connections descriptions requests-per-minute result-bytes json"

/* A row with no handler belongs to a sibling program, which main.c starts. */
static const command commands[] = {
    {"up", "", "detach model json", command_up, "Run the whole system on this machine"},
    {"down", "", "", command_down, "Stop it, and keep its data"},
    {"restart", "[PART]", "", command_restart, "Restart its parts one by one, as after an upgrade"},
    {"db add", "NAME TARGET", SOURCE, command_db_add,
     "Add a file or a folder, or a URL such as postgres://HOST/DB"},
    {"db set", "NAME", SOURCE " unset", command_db_set, "Change a database's options or password"},
    {"db list", "", "json", command_db_list, "List the databases"},
    {"db show", "NAME", "json", command_db_show, "Show a database's tables and keys"},
    {"db refresh", "NAME", "json", command_db_refresh, "Read a database's schema again"},
    {"db pause", "NAME", "json", command_db_pause, "Keep a database's runs waiting"},
    {"db resume", "NAME", "json", command_db_resume, "Let a paused database's runs go on"},
    {"db remove", "NAME", "json", command_db_remove, "Forget a database and its runs"},
    {"db describe", "NAME [TEXT]", "set forget json", command_db_describe,
     "Have a model draft missing descriptions, or --set one yourself"},
    {"db import", "NAME FILE", "json", command_db_import,
     "Take notes from a dbt manifest.json, or from an export"},
    {"db export", "NAME", "json", command_db_export, "Print all of a database's notes as one file"},
    {"db notes", "NAME", "json", command_db_notes, "Show a database's stored descriptions"},
    {"ask", "QUESTION", SUBMISSION " mode candidates no-caption follow plan-only evidence option",
     command_ask, "Answer a question"},
    {"sql", "QUERY", SUBMISSION " set plan-only", command_sql,
     "Run one query; - is standard input"},
    {"run", "PLAN", SUBMISSION " set plan-only", command_run,
     "Run a saved plan; - is standard input"},
    {"replay", "RUN", SUBMISSION " set", command_replay, "Run an earlier plan on today's data"},
    {"batch", "", "db window detach json", command_batch,
     "Read requests and write runs, one JSON object a line"},
    {"context", "QUESTION", "db evidence option json", command_context,
     "Show what the model would be shown"},
    {"runs", "", "state db user older-than search limit json", command_runs,
     "List runs, newest first"},
    {"get", "RUN", "step offset limit " ANSWER, command_get, "Show a run; RUN may be last"},
    {"wait", "RUN", "offset limit " ANSWER, command_wait, "Wait for a run, and show it"},
    {"artifact", "RUN NAME", "output", command_artifact, "Fetch a figure or file of a run"},
    {"cancel", "[RUN]", "state db user older-than all json", command_cancel,
     "Stop a run, or those that match"},
    {"delete", "[RUN]", "state db user older-than all json", command_delete,
     "Remove a run and its results, or those that match"},
    {"share list", "", "json", command_share_list, "List the links to your runs"},
    {"share show", "SHARE", "json", command_share_show, "Open a link, or a share's id"},
    {"share run", "SHARE [RUN]", ANSWER, command_share_run, "Run it again under your own access"},
    {"share remove", "SHARE", "json", command_share_remove, "Withdraw a link"},
    /* A group's bare command takes whatever the rows above it have not. */
    {"share", "RUN", "conversation json", command_share,
     "Make a link for colleagues; see also share list, show, run and remove"},
    {"pin list", "", "json", command_pin_list, "List the pinned runs"},
    {"pin remove", "RUN", "json", command_pin_remove, "Let a run expire again"},
    {"pin", "RUN", "json", command_pin, "Keep a run past retention; see also pin list and remove"},
    {"dead list", "", "limit json", command_dead_list, "List runs whose workers kept dying"},
    {"dead retry", "RUN", "json", command_dead_retry, "Queue such a run again"},
    {"saved add", "NAME",
     "db sql plan from-run param description shared replace row-cap timeout json",
     command_saved_add, "Keep a query, a plan or a run's plan under a name"},
    {"saved run", "NAME", RUNNING " set plan-only", command_saved_run, "Run it, with no model"},
    {"saved list", "", "db json", command_saved_list, "List your saved questions and the shared"},
    {"saved show", "NAME", "json", command_saved_show, "Show one, with its query"},
    {"saved set", "NAME", "shared private json", command_saved_set, "Share one, or stop that"},
    {"saved remove", "NAME", "json", command_saved_remove, "Remove one"},
    {"schedule add", "SAVED CRON", "timezone set email webhook when json", command_schedule_add,
     "Run a saved question by the calendar, and deliver it"},
    {"schedule list", "[SAVED]", "json", command_schedule_list, "List the schedules"},
    {"schedule run", "ID", ANSWER, command_schedule_run, "Run and deliver one now, as a trial"},
    {"schedule pause", "ID", "json", command_schedule_pause, "Let its times pass"},
    {"schedule resume", "ID", "json", command_schedule_resume, "Go on after a pause or a stop"},
    {"schedule remove", "ID", "json", command_schedule_remove, "Remove one"},
    {"delivery list", "[SCHEDULE]", "state limit json", command_delivery_list,
     "List mails and webhook calls, newest first"},
    {"delivery retry", "ID", "json", command_delivery_retry, "Try a dead letter again"},
    {"webhook secret", "", "renew json", command_webhook_secret,
     "Show the secret that signs your webhooks"},
    {"status", "", "json", command_status, "Show queues and workers, and why work waits"},
    {"top", "", "interval count json", command_top, "Watch queues, workers and rates"},
    {"doctor", "", "json", command_doctor, "Check Redis, the model, the jail and each database"},
    {"hint add", "TEXT", "db table trigger json", command_note_add,
     "Tell the model something about the data"},
    {"hint import", "FILE", "db db-id json", command_note_import, "Add hints from a file"},
    {"hint list", "", "db json", command_note_list, "List the hints"},
    {"hint remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its text"},
    {"glossary add", "TERM MEANING", "db also table sql json", command_note_add,
     "Define a word that your users say"},
    {"glossary import", "FILE", "db db-id json", command_note_import, "Add terms from a file"},
    {"glossary list", "", "db json", command_note_list, "List the terms"},
    {"glossary remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its text"},
    {"filter add", "TABLE CONDITION", "db json", command_note_add,
     "Give a condition that questions on a table assume"},
    {"filter import", "FILE", "db json", command_note_import, "Add filters from a file"},
    {"filter list", "", "db json", command_note_list, "List the filters"},
    {"filter remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its condition"},
    {"description import", "FILE", "db json", command_note_import,
     "Add owners' descriptions from a file"},
    {"description list", "", "db json", command_note_list, "List the owners' descriptions"},
    {"description remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its TABLE.COLUMN"},
    {"relationship import", "FILE", "db json", command_note_import,
     "Add undeclared joins from a file"},
    {"relationship list", "", "db json", command_note_list, "List the undeclared joins"},
    {"relationship remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its TABLE.COLUMN"},
    {"values import", "FILE", "db json", command_note_import,
     "Add columns' accepted values from a file"},
    {"values list", "", "db json", command_note_list, "List the columns' accepted values"},
    {"values remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its TABLE.COLUMN"},
    {"example add", "[QUESTION] [QUERY]", "db evidence from-run json", command_note_add,
     "Add a question with its verified query"},
    {"example import", "FILE", "db db-id json", command_note_import, "Add examples from a file"},
    {"example list", "", "db json", command_note_list, "List the examples"},
    {"example remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its text"},
    {"review add", "RUN [COMMENT]", "json", command_review_add, "Report an answer as wrong"},
    {"review list", "", "db all json", command_review_list, "List the reports that wait, or --all"},
    {"review show", "ID", "json", command_review_show, "Show a report, with its query"},
    {"review correct", "ID QUERY [QUESTION]", "json", command_review_correct,
     "Make the right query an example and a question for eval"},
    {"review remove", "ID", "json", command_review_remove, "Dismiss a report, or take it back"},
    {"question add", "TEXT", "db json", command_note_add,
     "Suggest a question in the web interface"},
    {"question import", "FILE", "db db-id json", command_note_import,
     "Add sample questions from a file"},
    {"question list", "", "db json", command_note_list, "List the sample questions"},
    {"question remove", "[WHICH]", "db all json", command_note_remove,
     "Remove one, by its number or its text"},
    {"tenant create", "NAME", "plan folder " LIMITS, command_tenant_create, "Add a tenant"},
    {"tenant set", "NAME", "plan folder " LIMITS, command_tenant_set, "Change a tenant's limits"},
    {"tenant list", "", "json", command_tenant_list, "List the tenants"},
    {"tenant remove", "NAME", "json", command_tenant_remove, "Remove a tenant and all its data"},
    {"quota set", "NAME", LIMITS, command_quota_set, "Make or change a named plan of limits"},
    {"quota list", "", "json", command_quota_list, "List the named plans"},
    {"key create", "NAME", "user admin group attribute expires json", command_key_create,
     "Make an API key, shown once"},
    {"key list", "", "json", command_key_list, "List the API keys"},
    {"key revoke", "NAME", "json", command_key_revoke, "Stop an API key at once"},
    {"grant add", "", "db group allow deny role replace json", command_grant_add,
     "Let a group read a database, or a part of it, and close it to others"},
    {"grant list", "", "db json", command_grant_list, "List the grants"},
    {"grant remove", "", "db group json", command_grant_remove, "Take a group's grant away"},
    {"grant open", "", "db json", command_grant_open,
     "Remove a database's grants, and open it to its whole tenant"},
    {"usage", "", "json", command_usage, "Show what is used and left of each limit"},
    {"cost", "", "user month json", command_cost, "Show tokens and money, by user and by model"},
    {"cap set", "USER", "tokens cost json", command_cap_set,
     "Limit what a user spends in a month; '*' is each user"},
    {"cap list", "", "json", command_cap_list, "List the users' caps"},
    {"cap remove", "USER", "json", command_cap_remove, "Remove a user's cap"},
    {"price set", "MODEL", "input-price output-price json", command_price_set,
     "Say what a model costs; MODEL may be a pattern"},
    {"price list", "", "json", command_price_list, "List the prices"},
    {"price remove", "MODEL", "json", command_price_remove, "Remove a price"},
    {"person list", "", "json", command_person_list, "List the people who have signed in"},
    {"person remove", "USER", "json", command_person_remove,
     "End someone's sign-ins and schedules, and free their name"},
    {"audit", "", "user db table event outcome since until limit json", command_audit,
     "Search the audit log, newest first"},
    {"credentials create", "ROLE", "output json", command_credentials_create,
     "Make the file with which another host joins"},
    {"credentials list", "", "json", command_credentials_list,
     "List the credentials that may join"},
    {"credentials revoke", "NAME", "", command_credentials_revoke, "Shut one of them out"},
    {"backup", "FILE", "", command_backup, "Save the home's data and keys"},
    {"restore", "FILE", "force", command_restore, "Fill the home from a backup"},
    {"rotate-key", "", "", command_rotate_key, "Seal every password with a new Fernet key"},
    {"check", "", "", NULL, "Try a query on the guard alone"},
    {"eval", "", "", NULL, "Measure accuracy"},
    {"mcp", "", "", NULL, "Serve MCP on standard input and output"},
    {"settings", "", "", command_list_settings, "Print the table of settings, as Markdown"},
    {"help", "[COMMAND] [SUBCOMMAND]", "", command_help, "Show a command's arguments and flags"},
    {"version", "", "", command_version, "Show the version"},
    {0},
};

const command *commands_table(void)
{
    return commands;
}

bool command_is_in_group(const command *self, const char *word)
{
    size_t size = strcspn(self->name, " ");
    return strlen(word) == size && strncmp(self->name, word, size) == 0;
}

const command *command_find(const char *first, const char *second, failure *why)
{
    AUTO_BUFFER buffer choices = {0};
    for (const command *row = commands; row->name; row++) {
        if (!command_is_in_group(row, first))
            continue;
        const char *space = strchr(row->name, ' ');
        if (!space || text_equal(space + 1, second))
            return row;
        buffer_printf(&choices, "%s%s", choices.size ? ", " : "", space + 1);
    }
    if (choices.size)
        fail(why, KIND_USAGE, "`askq %s` takes one of: %s", first, buffer_text(&choices));
    else
        fail(why, KIND_USAGE, "there is no command \"%s\"", first);
    return NULL;
}
