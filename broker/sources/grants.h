/* Who may read how much of a source. A source is open to its tenant until its first grant. */
#pragma once
#include "broker/base/access.h"
#include "broker/sources/sources.h"

/* Whether any of it is open to `who`, who must be of its tenant. */
bool source_admits(const sources *self, const identity *who, const source *whole);
/* What the queries of `who` run under. It fails for someone who has no grant, or grants with
 * different roles. After a failure *out owns nothing. */
bool access_of(const sources *self, const identity *who, const source *whole, source_access *out,
               failure *why);
/* Whether `who` may now read every table and column that this access reads, and in its role. */
bool access_is_held(const sources *self, const identity *who, const source_access *used);
/* False once one of its grants has been removed. */
bool access_stands(const sources *self, const source_access *used);
/* How often anyone has lost access to the source. */
int64_t source_cuts(const sources *self, const char *source_id);

/* A source as an access sees it. Under grants, that is a narrowed source: one with its own id,
 * options, catalog and notes, which hold nothing that the grants hide. It is read when it is first
 * needed. All of these are borrowed, until the next event. */

/* NULL while it is being read; the watcher then hears of the outcome. */
const source *source_prepare(sources *self, const source_access *used);
/* For a task that source_prepare has let start. NULL once the watcher must withdraw that task. */
const source *source_under(const sources *self, const source_access *used);
/* By the id that a task's message gave, which may be a narrowed source's. */
const source *source_of_task(const sources *self, const char *id);
/* The caller's source that the call's `name` gives. NULL when the call has been refused, or waits
 * and will be routed again: so this comes before anything that must happen only once. */
const source *source_seen(sources *self, call *asked);
const source *source_seen_named(sources *self, call *asked, const char *name);

/* Hears that a source's grants have changed or it was resumed, or that one of its narrowed sources
 * has come or gone.
 * `trouble` is NULL, or why the one under `grants` could not be read. */
typedef void source_watcher(void *context, const char *source_id, const char *grants,
                            const failure *trouble);
void sources_watch(sources *self, source_watcher *watcher, void *context);

sources_handler on_grant_add, on_grant_list, on_grant_remove, on_grant_open;
