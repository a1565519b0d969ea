/* The stored grants of each source. Shared by the files behind grants.h. */
#pragma once
#include "broker/sources/state.h"

typedef struct {
    char id[GRANT_ID_SIZE + 1]; /* a digest of its terms: two groups' equal grants share it */
    char *group;
    grant_lists lists;
    char *role;
    char *created_at;
} grant;

/* A source that has one is closed, unless it has been opened again. */
typedef struct {
    LIST_OF(grant) grants; /* in the order of their ids */
    bool is_open;
    int64_t cuts;
} grant_book;

extern const shape grant_shape;
extern const shape grant_book_shape;

/* NULL while the source is open. */
grant_book *book_of(const sources *self, const char *source_id);
/* For the id at the start of `id`. Borrowed, or NULL. */
const grant *grant_with_id(const grant_book *book, const char *id);
bool source_is_closed(const sources *self, const source *whole);
