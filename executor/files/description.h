/* The catalog of a source of files. */
#pragma once
#include "executor/files/workspace.h"

/* For a workspace that is loaded. What was left out or tidied goes to the call's warnings. It fails
 * when no table can be read. */
bool workspace_describe(workspace *self, source_call *call, source_catalog *catalog, failure *why);
