/* What the catalog knows that bears on one question. The short prompt's cards leave such facts out,
 * so that they stay short and read the same for every question. These lines go beside the question
 * instead. For the rich prompt they add only what its cards have no room for. */
#pragma once
#include "planner/context/cards.h"

typedef struct {
    const schema *database;
    const card_format *format;
    const char *question; /* as it was asked */
    const char *zone;     /* the source's; may be NULL */
    const value_matches *values;
    const table_list *likely; /* the shown tables that a query is likely to read, in order */
    const table_list *shown;
} fact_request;

void facts_append(buffer *out, const fact_request *request);
