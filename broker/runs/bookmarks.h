/* Which runs are pinned or shared, and so outlive retention. For the files of this folder. */
#pragma once
#include "broker/runs/runs.h"

enum { SHARE_ID_SIZE = 32 };

/* Stored under the id of each such run, and of no other. */
typedef struct {
    char tenant[NAME_MAX_BYTES + 1];
    char user[NAME_MAX_BYTES + 1]; /* whose run it is */
    char source_id[SOURCE_ID_SIZE + 1];
    char *title;      /* how its question or query begins, or NULL */
    int64_t pinned;   /* when, or 0 */
    text_list shares; /* the ids of those that it is in */
} bookmark;

/* Stored under its id. It lasts only as long as its first run, whose bookmark says whose it is. */
typedef struct {
    bool is_conversation;
    int64_t created;
    text_list runs; /* the one that was shared, and then back through those that it follows */
} share;

extern const shape bookmark_shape, share_shape;

/* Borrowed, or NULL. Both accept any text, and NULL. */
bookmark *bookmark_of(const runs *self, const char *run_id);
share *share_with_id(const runs *self, const char *id);
bookmark *bookmark_of_share(const runs *self, const share *made);
/* The share of this run, or of the conversation that ends with it; or NULL. */
share *share_of_run(const runs *self, const char *run_id, bool is_conversation);
bool run_is_shared(const runs *self, const char *run_id);
/* Whether it is theirs to list and to take back. */
bool bookmark_is_managed_by(const bookmark *mark, const identity *who);

/* Whether the run may get a bookmark, or has one. */
bool bookmark_check(const runs *self, const run *marked, failure *why);
/* The run has passed that check. */
void bookmark_pin(runs *self, const run *pinned);
void share_add_run(runs *self, share *grown, const run *added);

void bookmark_unpin(bookmark *mark);
void share_withdraw(runs *self, share *withdrawn);
/* For a run that is being erased. */
void bookmarks_forget_run(runs *self, const char *run_id);

/* Adds `pinned` and `shares` to the view of a run that has a bookmark. */
void bookmark_describe(const runs *self, const char *run_id, json_t *view);
