/* Which rows each part of a caption speaks of. */
#pragma once
#include "planner/caption/sheet.h"

typedef struct {
    /* The rows of each name in a list such as "France and Brazil"; most often there is one. */
    bit_set members[ROWS_SHOWN];
    size_t count;       /* 0 where nothing is named */
    size_t named_at;    /* the index of its first name, which tells one subject from another */
    bool is_own_clause; /* named in this clause, rather than before or after it */
} subject;

/* One for each token of a caption whose names have been found. The caller frees them. */
subject *subjects_find(const token_list *caption);
