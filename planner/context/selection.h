/* The part of a schema that is shown when the whole is not: which cards, and in how much room. */
#pragma once
#include "planner/context/cards.h"
#include "planner/context/retrieval.h"

typedef enum {
    TAKES_RELATED, /* those that match or are linked to a match */
    TAKES_LIKELY,  /* only those that a query is likely to read */
    TAKES_ALL,     /* as many as there is room for */
} selection_rule;

typedef struct {
    selection_rule rule;
    size_t most;
    size_t max_bytes; /* the first card is shown even if it is larger */
} selection_limits;

/* Start from {0}. */
typedef struct {
    table_list tables;
    buffer cards;
    LIST_OF(size_t) starts; /* of each card */
} selection;

void selection_fill(selection *self, const schema *database, const ranking *ranked,
                    const card_format *format, selection_limits limits);
/* Drops the last cards until they take at most `max_bytes`, or one is left. False if none went. */
bool selection_shrink(selection *self, size_t max_bytes);
/* Appends a list of the tables that it lacks. The likeliest come with their columns, as far as
 * `max_bytes` leaves room after all the names; `outlined` gets those. */
void selection_append_others(buffer *out, table_list *outlined, const selection *self,
                             const schema *database, const ranking *ranked, size_t max_bytes);
void selection_release(selection *self);
