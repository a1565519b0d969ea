/* Sources that are away or paused. Their tasks wait, and so do the model calls that would lead to
 * more. */
#pragma once
#include "broker/queue/dispatcher.h"

void outage_set_paused(dispatcher *self, const char *source_id, bool is_paused);
/* Holds the source's tasks until it answers a try. */
void outage_begin(dispatcher *self, const char *source_id, const failure *why);
/* The id of a source that should be tried now, or NULL. The caller reports with outage_tried. */
const char *outage_next_to_try(dispatcher *self);
/* `error` is NULL when it answered. Tasks that have waited too long fail here. */
void outage_tried(dispatcher *self, const char *source_id, const failure *error);
/* For a source that is removed. */
void outage_forget(dispatcher *self, const char *source_id);

bool outage_is_on(const dispatcher *self, const char *source_id);
int64_t outage_count(const dispatcher *self);
/* In words, why a waiting task is held; NULL when it is not. */
const char *outage_reason(const dispatcher *self, const task *waiting);
