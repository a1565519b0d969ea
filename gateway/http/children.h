/* Work that would hold up the event loop, done by this program in a process of its own. */
#pragma once
#include "common/failure.h"

typedef struct children children;
typedef struct child child;
/* The child is gone by the time that this runs. */
typedef void child_handler(void *context, bool has_succeeded);

typedef struct {
    const char *argument; /* which tells `main` what to do */
    int input, output;
    child_handler *on_end;
    void *context;
} child_order;

children *children_new(void);
/* Every child has ended or been stopped. */
void children_destroy(children **self);
/* Readable when children_reap has something to do. */
int children_fd(const children *self);
void children_reap(children *self);

child *child_start(children *family, child_order order, failure *why);
/* Kills it, and its handler does not run. Accepts an empty handle, and clears it. */
void child_stop(child **self);
