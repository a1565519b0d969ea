/* Finds where a caption names rows of its result. */
#pragma once
#include "planner/caption/sheet.h"

/* Puts a TOKEN_NAME in place of each label, date or id of the result. A proper name that is in
 * neither the result nor the question becomes a name of no row. */
void names_find(token_list *caption, const sheet *answer, const token_list *question);
