/* The system on which an evaluation runs, and its databases there. */
#pragma once
#include "client/connection.h"
#include "client/sources.h"
#include "eval/arguments.h"
#include "eval/engine/private_system.h"

/* The user's own questions run on their own sources. A benchmark's databases are added: with a
 * model to the tenant eval-NAME, where they stay so that cached replies do, and otherwise to a
 * private system. Either way the user's list of databases does not change. */
typedef enum { NEEDS_SQL, NEEDS_PYTHON, NEEDS_MODEL } workspace_needs;

typedef struct {
    char *name;
    source_catalog catalog;
    char *absence; /* why it is not there, or NULL */
} prepared_database;

/* Start from {0}. */
typedef struct {
    const arguments *given;
    const eval_dataset *dataset;
    private_system *own_system;
    connection *broker;
    char *user_tenant; /* the one that the user works in, after a benchmark has left it; or NULL */
    source_list sources; /* the tenant's, as it first listed them */
    LIST_OF(prepared_database) databases;
} workspace;

/* `given` and `dataset` must outlive it. */
bool workspace_open(workspace *self, const arguments *given, const eval_dataset *dataset,
                    workspace_needs needs, failure *why);
void workspace_close(workspace *self);

/* Makes a database ready. One that is not there is no failure: *absence then says why, and is
 * otherwise NULL. */
bool workspace_prepare(workspace *self, const char *database, const char **absence, failure *why);
/* Of a database that is ready. Borrowed until the next workspace_prepare. */
const source_catalog *workspace_catalog(const workspace *self, const char *database);
/* The tenant's source with this name in any case, or NULL. Borrowed. */
const listed_source *workspace_source(const workspace *self, const char *name);
/* Adds a benchmark's database under any name, unless it is there. */
bool workspace_add_source(workspace *self, const char *name, const char *database, failure *why);

#define AUTO_WORKSPACE __attribute__((cleanup(workspace_close)))
