/* One thread's access to a result store: folders of files, on a disk or in S3. Everything here
 * blocks. A failure for which waiting may help has retry_after_s set. */
#pragma once
#include "proto/shape.h"
#include <stdatomic.h>

typedef struct backend backend;

/* Each kind embeds this first. */
struct backend {
    /* It returns once the file would outlast a power cut. */
    bool (*put)(backend *self, const char *folder, const char *name, const bytes *content,
                failure *why);
    /* The caller releases *content, which stays NULL when there is no such file. */
    bool (*get)(backend *self, const char *folder, const char *name, bytes **content, failure *why);
    /* Accepts a folder that is absent. */
    bool (*remove)(backend *self, const char *folder, failure *why);
    /* Appends, in byte order, the first `limit` names after `after`, which is "" at the start: of a
     * folder's files, or of the folders for NULL. */
    bool (*list)(backend *self, const char *folder, const char *after, int limit, text_list *names,
                 failure *why);
    void (*destroy)(backend *self);
};

/* The folder is made when first needed. */
backend *disk_backend_new(const char *path, failure *why);
/* `location` is s3://BUCKET[/PREFIX]. A request is given up once *stopping is set. */
backend *s3_backend_new(const char *location, const atomic_bool *stopping, failure *why);
