/* A source as a set of grants shows it. Workers and clients under those grants get its id and its
 * documents and never the whole source's, so no cache of theirs can mix the two. */
#pragma once
#include "broker/sources/grant_book.h"

typedef struct {
    source seen; /* first, so that it can be cast back. Its target and secret are the whole's */
    char whole_id[SOURCE_ID_SIZE + 1];
    char *grants;                          /* as in source_access */
    char sifted_notes[VERSION_SIZE + 1];   /* the whole's notes that seen.notes were taken from */
    char sifted_catalog[VERSION_SIZE + 1]; /* and its own catalog at that time */
    json_t *warnings;                      /* from reading it */

    bool is_busy; /* the rest is not stored */
    failure *trouble;
    int64_t used;
    call_list waiting;
} narrowed;

extern const shape narrowed_shape;

/* Once the whole sources are open. */
void narrowed_open(sources *self);
void narrowed_close(sources *self);
/* The source under one grant that is not stored yet. NULL as for source_seen. */
const narrowed *narrowed_try(sources *self, const source *whole, const grant *wanted, call *asked);
/* Borrowed; NULL unless it is ready for use. It starts no reading. */
const source *source_if_ready(const sources *self, const identity *who, const source *whole);

/* Both tell the watcher, also when there was nothing to drop. */
void narrowed_drop_all(sources *self, const char *whole_id);
void narrowed_drop_ungranted(sources *self, const char *whole_id);
/* Passes on the failures to read one. */
void narrowed_on_tick(sources *self);

/* narrowed_reading.c */

/* By the id that its tasks carry. Borrowed, or NULL. */
narrowed *narrowed_with_id(const sources *self, const char *id);
/* Whether its documents are those that a new task or call should get. */
bool narrowed_is_current(const narrowed *self);
/* Starts whatever reading is due. Nothing is heard of that before this returns. */
void narrowed_advance(sources *self, narrowed *read);
