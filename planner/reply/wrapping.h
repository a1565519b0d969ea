/* What models put around a query in place of a fence: tags, quotes, or a call to a tool. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

/* Past any such as <sql>, <parameter name="query"> or [SQL], and the space after them. */
const char *skip_opening_tags(const char *at);
/* Whether </sql> or the like starts here. */
bool opens_closing_tag(const char *at);
/* Past `run_query(` or `run_query(sql=`, or else `at` itself. */
const char *skip_call_opening(const char *at);
/* What lies within the quotation that starts here and any that follow it at once, which the caller
 * frees. NULL if there is none, or one does not end. */
char *unquote(const char *at);

/* A new reference to the arguments of a tool call in JSON, or NULL if the object is not one. */
json_t *tool_call_arguments(const json_t *object);
