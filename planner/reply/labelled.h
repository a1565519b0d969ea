/* A plan over several sources, written as fenced blocks: a query under ```sql crm for each source,
 * and then Python, in which its rows are crm_df. */
#pragma once
#include "proto/shape.h"

/* The variable for the rows of a source's query. The caller frees it. */
char *labelled_frame_name(const char *source);

/* Whether the text has a fenced query, and no plan in JSON. */
bool labelled_applies(const char *text);
/* Gives a new plan that has passed plan_check. A block whose source is not named has no `db`. Fails
 * with invalid_plan. */
bool labelled_read_plan(const char *text, const text_list *sources, json_t **plan, failure *why);
