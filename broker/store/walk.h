/* Visits an index in order, a page at a time. */
#pragma once
#include "broker/store/storage.h"

typedef struct {
    /* False ends the walk. */
    bool (*visit)(void *state, const char *member);
    /* One of these two takes the state, as for a continuation. */
    void (*finish)(void *state);
    void (*abandon)(void *state);
} walk_recipe;

/* Begins past `after`, or at the start for NULL. */
void walk_index(storage *store, const char *key, const char *after, const walk_recipe *recipe,
                void *state);
