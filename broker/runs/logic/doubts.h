/* The doubts about a candidate's answer: those that workers found in its steps, and those that only
 * the whole run shows. */
#pragma once
#include "broker/runs/logic/run.h"

enum { DOUBTS_MAX = 8 };

/* Borrowed from the run. */
typedef struct {
    const doubt *items[DOUBTS_MAX];
    size_t count;
    size_t repairable; /* how many of them are */
} standing_doubts;

standing_doubts candidate_doubts(const run *owner, const candidate *self);
