/* Saved questions as tools: the question NAME is the tool saved_NAME. */
#pragma once
#include "client/sources.h"

/* The question that a tool's name stands for, or NULL. It points into `tool_name`. */
const char *saved_tool_question(const char *tool_name);
/* Appends a definition for each of `questions` that a model may run. */
void saved_tools_append(json_t *tools, const json_t *questions, const source_list *sources);
