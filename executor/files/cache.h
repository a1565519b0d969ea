/* A source's own folder in the executor's cache: the one place where its readers may write.
 *
 *   VERSION/      what was parsed from one version of one file. It never changes
 *   VERSION.XXX/  the same while it is made
 *   work.XXX/     one reader's scratch space
 *
 * Readers of one source share the folder, and need no lock to read it. */
#pragma once
#include "executor/files/listing.h"
#include "proto/source.h"

/* A folder that is locked while its maker lives, so that others can tell when it is abandoned. */
typedef struct {
    char *path; /* NULL for none */
    int fd;
} held_folder;

/* Removes it, with all that it holds. */
void held_folder_release(held_folder *self);
#define AUTO_HELD __attribute__((cleanup(held_folder_release)))

typedef struct {
    char *path;
    held_folder work;
} file_cache;

/* Before the jail closes. It also clears out what no reader will use again, here and in the folders
 * of other sources. Release *out also after a failure. */
bool cache_open(const file_listing *listing, const file_options *options, file_cache *out,
                failure *why);
void cache_release(file_cache *self);

/* The caller frees it. */
char *cache_entry_path(const file_cache *self, const source_file *file);
bool cache_has(const file_cache *self, const source_file *file);
/* A folder to fill and then to publish. */
bool cache_begin_entry(const file_cache *self, const source_file *file, held_folder *out,
                       failure *why);
/* Another reader may have been quicker, which is as good. */
bool cache_publish(const file_cache *self, const source_file *file, held_folder *made,
                   failure *why);
/* Fills in the failure for errno, and returns false. */
bool cache_cannot_write(const char *path, failure *why);
