/* The MCP tools' definitions, from tools.json. */
#pragma once
#include "common/failure.h"

bool tools_load(failure *why);
void tools_unload(void);

/* Both are borrowed. tools_find accepts NULL, and gives NULL for an unknown name. */
json_t *tools_all(void);
const json_t *tools_find(const char *name);

/* Checks the arguments' names against the tool's schema. The broker judges their values. */
bool tools_check_arguments(const json_t *tool, json_t *arguments, failure *why);
