/* One use of the command: what was typed, and the connection that it needs. */
#pragma once
#include "client/connection.h"
#include "client/console/usage.h"

enum { ARGUMENTS_MAX = 4 };

typedef struct invocation invocation;

/* False leaves the reason in call->why, for main to report. */
typedef bool command_handler(invocation *call);

typedef struct {
    const char *name;      /* one word or two */
    const char *arguments; /* as help shows them; those in brackets are optional */
    const char *flags;     /* names from flags.h, divided by spaces */
    command_handler *handler;
    const char *summary;
} command;

struct invocation {
    const command *command;
    const char *arguments[ARGUMENTS_MAX]; /* NULL past the last */
    json_t *flags; /* typed values, under the flags' names with underscores for dashes */
    bool json;
    bool overrides_settings;
    bool names_tenant; /* with --tenant, rather than in the environment */
    connection *broker;
    failure why;
    int exit_status; /* for a handler that returns true */
};

/* Borrowed, and made on first use. NULL on failure. */
connection *invocation_broker(invocation *call);
/* Sends a request with `fields`, which it takes and which may be NULL. NULL when it was refused. */
message *invocation_request(invocation *call, const char *type, json_t *fields);
/* The same for a change whose only result is that it is done: prints `confirmation` and the first
 * argument, or with --json the reply. */
bool invocation_change(invocation *call, const char *type, json_t *fields,
                       const char *confirmation);
/* The same for a listing: prints the reply's `list` under `columns`, or with --json the reply. */
bool invocation_list(invocation *call, const char *type, const char *list,
                     const char *const *columns);
/* A new object with each listed flag that was given. The list ends in NULL. */
json_t *invocation_flags(const invocation *call, const char *const *names);
/* The same, with the first argument under `argument_name`. */
json_t *invocation_fields(const invocation *call, const char *argument_name,
                          const char *const *names);
/* The value of --db. NULL, as wrong usage, when it is missing. */
const char *invocation_database(invocation *call);
