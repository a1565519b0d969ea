/* When a verified example's query may answer a question as it stands. */
#pragma once
#include "proto/notes.h"

/* The same for two questions that differ only in case, spacing and the marks at their ends. The
 * caller frees it. */
char *question_key(const char *question);

/* False for an example about another database, and for one whose query fixes a year that its
 * question does not: "last month" was one month when it was saved, and is another now. */
bool example_can_answer(const note_example *example);
