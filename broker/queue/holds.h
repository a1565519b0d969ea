/* Sources whose tasks are kept waiting. */
#pragma once
#include "broker/base/names.h"
#include "broker/queue/queue.h"

typedef struct hold {
    TAILQ_ENTRY(hold) entry;
    char source_id[SOURCE_ID_SIZE + 1];
    bool is_paused;
    int64_t away_since; /* 0 while the source answers */
    int64_t ceiling;    /* of its running tasks, since it turned one away; 0 for none */
    int64_t failed_at;
    int64_t delay; /* from then until it is tried again */
    bool is_being_tried;
    failure last;
} hold;

typedef TAILQ_HEAD(hold_list, hold) hold_list;

hold_list *queue_holds(queue *self);
/* NULL for a source that has none. */
hold *queue_find_hold(const queue *self, const char *source_id);
/* Finds it, or adds one that holds nothing back yet. */
hold *queue_open_hold(queue *self, const char *source_id);
void queue_remove_hold(queue *self, hold *removed);

typedef LIST_OF(task *) task_set;
/* The tasks that it keeps waiting, up to `most` of them. The caller frees the items. */
task_set queue_held_tasks(const queue *self, const hold *holding, size_t most);
