/* Keeps what was made from a few recent queries, since schedules, saved queries and programs send
 * the same text again and again. A value is taken off while in use, so nothing frees it meanwhile.
 */
#pragma once
#include <stddef.h>

enum { SHELF_PLACES = 16, SHELF_TEXT_MAX_BYTES = 2048 };

typedef void shelf_discard(void *value);

typedef struct {
    char *text;
    void *value;
} shelf_place;

/* Start from {0}. */
typedef struct {
    shelf_place places[SHELF_PLACES]; /* the oldest first */
    size_t count;
} shelf;

/* Hands over the value of exactly this text. NULL when there is none. */
void *shelf_take(shelf *self, const char *text);
/* Takes `value`, and discards it if the text is too long. A full shelf discards its oldest. */
void shelf_put(shelf *self, const char *text, void *value, shelf_discard *discard);
void shelf_clear(shelf *self, shelf_discard *discard);
