/* Claims that a row has the most or the least. */
#pragma once
#include "planner/caption/sheet.h"

typedef enum {
    EXTREME_NONE = 0,
    EXTREME_HIGH = 1,
    EXTREME_LOW = 2,
    EXTREME_EITHER = 3, /* "oldest" is high for an age, and low for a year */
} extreme;

/* What the token at `at` claims. */
extreme extreme_at(const token_list *text, size_t at);
/* All that the text claims or asks for. */
extreme extremes_in(const token_list *text);

typedef struct {
    extreme end;
    size_t rows_ahead; /* 1 for "the second highest" */
    bit_set rows;
    bit_set may_tie; /* the rows that the caption names */
} ranking_claim;

bool ranking_holds(const sheet *answer, size_t column, ranking_claim claim);
/* Whether the number is the column's highest or lowest value, as `end` says. */
bool states_extreme(const sheet *answer, size_t column, const token *number, extreme end);
