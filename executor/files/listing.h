/* The files that a source's path leads to, as they are at one moment. */
#pragma once
#include "common/digest.h"
#include "executor/source/file_stamp.h"
#include "proto/file_format.h"
#include "proto/shape.h"

enum { FOLDER_FILES_MAX = 500 };

typedef struct {
    char *path;
    const char *name; /* within `path` */
    char *stem;
    file_format format;
    file_stamp stamp;
    char *log_path; /* of a DuckDB file's write-ahead log, which may not exist; else NULL */
    file_stamp log_stamp;
    digest version; /* of the path and the stamps */
} source_file;

typedef struct {
    const char *target;
    file_stamp stamp;
    LIST_OF(source_file) files; /* by name */
    text_list passed_over;      /* for each entry that people might expect to be read, why not */
    digest version;             /* of all the files */
} file_listing;

/* Opens no file but the folder. It waits until any further change would give a new stamp. Borrows
 * `target`. Release *out also after a failure. */
bool listing_read(const char *target, file_listing *out, failure *why);
void listing_release(file_listing *self);

bool source_file_has_changed(const source_file *self);
/* Whether any file has, or one may have been added. */
bool listing_has_changed(const file_listing *self);
/* Fills in the failure for a file that changed as it was read, and returns false. */
bool listing_was_overwritten(const char *path, failure *why);

/* Whether a path is a folder, or a DuckDB file whatever its name. */
bool path_is_for_duckdb(const char *path);
