/* Decides which words of a caption state a row's value. Only those stay a TOKEN_NUMBER. */
#pragma once
#include "planner/caption/hearing.h"

/* "One of them" states nothing, while "no customers" states 0. Needs no subjects. */
void settle_small_words(const hearing *self);
/* Makes plain words of the row count and the question's numbers, where they are used as such. */
void set_aside_given_numbers(const hearing *self);
/* Whether the number comes after "more than" or the like. */
bool follows_bound(const hearing *self, size_t at);
