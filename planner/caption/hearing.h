/* A caption under examination, beside what it is held against. All of it is borrowed. */
#pragma once
#include "planner/caption/subjects.h"

typedef struct {
    const sheet *answer;
    const token_list *question;
    token_list *caption;
    const subject *subjects; /* one for each token of the caption */
    bit_set stated_columns;  /* those whose values the caption gives */
} hearing;

static inline const token *said_at(const hearing *self, size_t at)
{
    return token_at(self->caption, at);
}
