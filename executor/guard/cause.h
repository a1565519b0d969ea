/* Gives a query's failure its cause and its name. A name is only ever copied from the query, since
 * an engine's message may quote a cell, or something hidden inside a view. */
#pragma once
#include "common/failure.h"

/* How an engine with no error codes words a cause. A table of these ends in {0}. */
typedef struct {
    const char *phrase;
    failure_cause cause;
    const char *name_ends; /* NULL, or the characters that end a name after the phrase */
} cause_phrase;

/* Whether the query named a table or column that the engine does not have. */
bool cause_is_missing_object(const failure *why);

/* These return false, like fail. */

/* Goes by the phrase that comes first in the failure's message. With no `query`, it sets no name.
 */
bool cause_from_message(const cause_phrase *phrases, const char *query, failure *why);
/* Sets the name as the query spells it, or else its last part, if the query has either. */
bool cause_name_if_written(const char *query, const char *name, failure *why);
/* For a cause that is about a name: takes the SQL name that stands at the failure's offset. */
bool cause_name_at_offset(const char *query, failure *why);
