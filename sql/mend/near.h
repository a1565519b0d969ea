/* Whether a name that does not exist is a slip for one that does. */
#pragma once
#include "proto/catalog.h"

/* Later ones are surer. */
typedef enum {
    NEAR_NOT,
    NEAR_TYPO,   /* one letter is missing, added, changed or swapped */
    NEAR_FORM,   /* singular for plural, or with its table's name before it, or the reverse */
    NEAR_LAYOUT, /* only case, spaces and underscores differ */
} nearness;

/* `table` is that of a column, and may be NULL. */
nearness near_name(const char *written, const char *real, const catalog_table *table);
/* Whether `real` only adds words before `written`, as first_name does before name. */
bool near_is_kind_of(const char *real, const char *written);
/* Whether a column's name holds the table's, as customer_id does that of customers. */
bool near_names_table(const char *column, const catalog_table *table);

/* Finds the one candidate that is nearer than all others. Start from {0}. */
typedef struct {
    const void *best; /* NULL when there is none, or a tie */
    nearness level;
} near_choice;

void near_offer(near_choice *self, const void *candidate, nearness level);
