#include "client/cli/flags.h"
#include "client/cli/commands.h"
#include "common/memory.h"
#include "common/text.h"

static const flag flags[] = {
    {"db", 'd', FLAG_TEXT, "NAME", "The database; `ask` takes several"},
    {"mode", 0, FLAG_CHOICE, "fast|accurate|debug", "One plan, a vote, or one with its prompts"},
    {"candidates", 0, FLAG_INTEGER, "N", "Plans to vote among"},
    {"no-caption", 0, FLAG_SWITCH, NULL, "Leave out the sentence about the answer"},
    {"follow", 0, FLAG_TEXT, "RUN", "Continue from an earlier run"},
    {"plan-only", 0, FLAG_SWITCH, NULL, "Print the checked plan and execute nothing"},
    {"evidence", 0, FLAG_TEXT, "TEXT", "Knowledge that helps with this question"},
    {"option", 0, FLAG_LIST, "NAME=VALUE", "Tune the planner for this question"},
    {"row-cap", 0, FLAG_INTEGER, "N", "The most rows in the answer"},
    {"timeout", 0, FLAG_DURATION, "SECONDS", "Time for one step"},
    {"deadline", 0, FLAG_DURATION, "SECONDS", "Time for the whole run"},
    {"idempotency-key", 0, FLAG_TEXT, "KEY", "The same key again gives the same run"},
    {"detach", 0, FLAG_SWITCH, NULL, "Return once it has started"},
    {"model", 0, FLAG_TEXT, "auto|off|FILE|OWNER/REPOSITORY[/FILE.gguf]",
     "Set up a local model and remember it; auto may download several GB"},
    {"window", 0, FLAG_INTEGER, "N", "Requests in flight (default 256)"},
    {"step", 0, FLAG_TEXT, "ID", "Show this step's result"},
    {"state", 0, FLAG_CHOICE, "pending|planning|executing|success|partial|failed", "Only these"},
    {"search", 0, FLAG_TEXT, "TEXT", "Only the runs whose question holds this"},
    {"older-than", 0, FLAG_DURATION, "AGE", "Only runs older than this, such as 90, 15m or 7d"},
    {"limit", 0, FLAG_INTEGER, "N",
     "The most rows to show, or entries to list (by default 50); 0 for all"},
    {"offset", 0, FLAG_INTEGER, "N", "Leave out this many rows first"},
    {"all", 0, FLAG_SWITCH, NULL, "Every one"},
    {"output", 'o', FLAG_TEXT, "FILE", "Write to this file"},
    {"password-stdin", 0, FLAG_SWITCH, NULL, "Read the password from standard input"},
    {"password-prompt", 'W', FLAG_SWITCH, NULL, "Ask for the password"},
    {"allow", 0, FLAG_LIST, "PATTERN", "Expose only these schemas, tables or columns"},
    {"deny", 0, FLAG_LIST, "PATTERN", "Hide these schemas, tables or columns"},
    {"function", 0, FLAG_LIST, "NAME", "Also let queries call this function"},
    {"personal", 0, FLAG_LIST, "PATTERN", "Let samples show the personal data of these columns"},
    {"privacy", 0, FLAG_CHOICE, "schema|samples|results", "The most that a model may see"},
    {"timezone", 0, FLAG_TEXT, "ZONE", "Time zone of its sessions"},
    {"max-timeout", 0, FLAG_DURATION, "SECONDS", "Ceiling on a query's time"},
    {"max-rows", 0, FLAG_INTEGER, "N", "Ceiling on a query's rows"},
    {"max-concurrent", 0, FLAG_INTEGER, "N", "Ceiling on queries at one time"},
    {"site", 0, FLAG_TEXT, "SITE", "Use only the executors of this site"},
    {"immutable", 0, FLAG_SWITCH, NULL, "Promise that the SQLite file never changes"},
    {"delimiter", 0, FLAG_TEXT, "MARK", "What separates a CSV file's cells, or the word tab"},
    {"encoding", 0, FLAG_TEXT, "NAME", "Of a text file that is not UTF-8, such as windows-1252"},
    {"decimal", 0, FLAG_TEXT, "MARK", "point or comma, for a file that leaves 1.234 in doubt"},
    {"date-order", 0, FLAG_TEXT, "ORDER", "dmy, mdy or ymd, for a file that leaves 01/02 in doubt"},
    {"header-row", 0, FLAG_INTEGER, "N", "The row that names a file's columns; 0 for none"},
    {"unset", 0, FLAG_LIST, "OPTION", "Return an option, such as deny, to its default"},
    {"forget", 0, FLAG_SWITCH, NULL, "Remove the stored descriptions instead"},
    {"table", 0, FLAG_TEXT, "TABLE", "The table that the note is about, or that a query names"},
    {"also", 0, FLAG_LIST, "SYNONYM", "Another word for the term"},
    {"sql", 0, FLAG_TEXT, "SQL", "The term as an expression over its table"},
    {"set", 0, FLAG_LIST, "TABLE[.COLUMN]", "Describe this as TEXT; an empty TEXT removes that"},
    {"trigger", 0, FLAG_LIST, "PHRASE", "Use the hint only for questions with this phrase"},
    {"from-run", 0, FLAG_TEXT, "RUN", "Take the question and its plan from this run"},
    {"param", 0, FLAG_LIST, "NAME:TYPE[=DEFAULT]",
     "What :NAME is: text, number, date, list or numbers, with ? if it may be null"},
    {"description", 0, FLAG_TEXT, "TEXT", "What it answers"},
    {"shared", 0, FLAG_SWITCH, NULL, "Let the whole tenant run it"},
    {"private", 0, FLAG_SWITCH, NULL, "Keep it to its maker"},
    {"replace", 0, FLAG_SWITCH, NULL, "Take the place of yours of this name, in its schedules too"},
    {"email", 0, FLAG_LIST, "ADDRESS", "Mail the answer to this address"},
    {"webhook", 0, FLAG_TEXT, "URL", "Post the run here when it has finished"},
    {"when", 0, FLAG_CHOICE, "always|rows|change", "Deliver every run, or only some"},
    {"renew", 0, FLAG_SWITCH, NULL, "Make a new one, which signs from now on"},
    {"db-id", 0, FLAG_TEXT, "ID", "Take only the records with this db_id"},
    {"user", 0, FLAG_TEXT, "USER", "The user whose key it is, or whom to look at"},
    {"admin", 0, FLAG_SWITCH, NULL, "Let it manage its tenant's databases and keys"},
    {"group", 0, FLAG_LIST, "GROUP", "A group of people"},
    {"attribute", 0, FLAG_LIST, "NAME=VALUE", "A fact about the user, for row-level security"},
    {"expires", 0, FLAG_DURATION, "TIME", "Stop working after this long, such as 12h or 30d"},
    {"role", 0, FLAG_TEXT, "ROLE", "The PostgreSQL role in which the group's queries run"},
    {"replace", 0, FLAG_SWITCH, NULL, "Put it in place of the one that there is"},
    {"plan", 0, FLAG_TEXT, "NAME", "A named set of limits, from `askq quota set`, or none"},
    {"folder", 0, FLAG_LIST, "PATH", "Where its admins may add files, or none"},
    {"questions", 0, FLAG_LIMIT, "N|none", "Questions a month"},
    {"tokens", 0, FLAG_LIMIT, "N|none", "Model tokens a month"},
    {"connections", 0, FLAG_LIMIT, "N|none", "Databases"},
    {"descriptions", 0, FLAG_LIMIT, "N|none", "Model-written descriptions a month"},
    {"requests-per-minute", 0, FLAG_LIMIT, "N|none", "Requests a minute for each key and user"},
    {"result-bytes", 0, FLAG_LIMIT, "N|none", "Bytes of stored results and artifacts"},
    {"cost", 0, FLAG_AMOUNT, "AMOUNT", "Money a month"},
    {"input-price", 0, FLAG_AMOUNT, "AMOUNT", "For a million tokens of prompt"},
    {"output-price", 0, FLAG_AMOUNT, "AMOUNT", "For a million tokens of reply"},
    {"month", 0, FLAG_TEXT, "YYYY-MM", "A month other than this one"},
    {"event", 0, FLAG_TEXT, "EVENT", "Only these, such as query, download, signin or grant"},
    {"outcome", 0, FLAG_CHOICE, "success|refused|failed", "Only what ended so"},
    {"since", 0, FLAG_TEXT, "TIME", "From this age, day or time, such as 7d or 2026-01-31"},
    {"until", 0, FLAG_TEXT, "TIME", "Before this age, day or time"},
    {"interval", 0, FLAG_DURATION, "SECONDS", "Time between updates (default 1)"},
    {"count", 0, FLAG_INTEGER, "N", "Stop after this many updates"},
    {"conversation", 0, FLAG_SWITCH, NULL, "Also the runs that it follows"},
    {"force", 0, FLAG_SWITCH, NULL, "Set aside the data that the home already has"},
    {"json", 0, FLAG_SWITCH, NULL, "Print JSON"},
    {"csv", 0, FLAG_SWITCH, NULL, "Print the answer as CSV"},
    {"xlsx", 0, FLAG_TEXT, "FILE", "Save the answer as an Excel file"},
    {"chart", 0, FLAG_TEXT, "FILE", "Save the answer as a .png or .svg picture"},
    {"help", 'h', FLAG_SWITCH, NULL, "Show this help"},
    {"version", 0, FLAG_SWITCH, NULL, "Show the version"},
    {0},
};

#define SET_PARAMETER                                                                              \
    {                                                                                              \
        "set", 0, FLAG_LIST, "NAME=VALUE", "Give the parameter :NAME a value"                      \
    }

/* Flags that mean something else to the commands that begin with one word. */
static const struct {
    const char *word;
    flag sense;
} other_senses[] = {
    {"sql", SET_PARAMETER},
    {"run", SET_PARAMETER},
    {"replay", SET_PARAMETER},
    {"saved", SET_PARAMETER},
    {"saved", {"sql", 0, FLAG_TEXT, "QUERY", "The query; - is standard input"}},
    {"saved", {"plan", 0, FLAG_TEXT, "FILE", "A plan; - is standard input"}},
    {"schedule", SET_PARAMETER},
    {"schedule",
     {"timezone", 0, FLAG_TEXT, "ZONE", "Whose clock counts; by default the database's"}},
    {"schedule", {"webhook", 0, FLAG_LIST, "URL", "Post each run here"}},
    {"delivery", {"state", 0, FLAG_CHOICE, "pending|delivered|dead", "Only these"}},
    {"delivery", {"limit", 0, FLAG_INTEGER, "N", "The most to list (by default 50); 0 for all"}},
};

const flag *flags_table(void)
{
    return flags;
}

const flag *flag_named(const char *name)
{
    for (const flag *row = flags; row->name; row++)
        if (text_equal(row->name, name))
            return row;
    return NULL;
}

const flag *flag_with_letter(char letter)
{
    for (const flag *row = flags; row->name; row++)
        if (row->letter == letter)
            return row;
    return NULL;
}

const flag *command_flag(const command *self, const char *name)
{
    if (!flag_is_among(self->flags, name))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(other_senses); i++)
        if (command_is_in_group(self, other_senses[i].word) &&
            text_equal(other_senses[i].sense.name, name))
            return &other_senses[i].sense;
    return flag_named(name);
}
