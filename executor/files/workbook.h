/* Turns a workbook's sheets into CSV files, by workbook.py in a child process with its own jail. */
#pragma once
#include "executor/files/cache.h"
#include "executor/files/sheet/remarks.h"
#include "executor/source/call.h"

/* For a process that has one thread and no jail. A fault of the file is no failure: it is told by
 * workbook_read. */
bool workbook_unpack(const file_cache *cache, const source_file *file, source_call *call,
                     failure *why);

typedef struct {
    char *name;    /* NULL when the whole workbook is refused */
    char *refusal; /* NULL for a sheet that has a CSV file */
    char *caution;
} workbook_sheet;

typedef struct {
    LIST_OF(workbook_sheet) sheets;
} workbook;

extern const shape workbook_shape;

bool workbook_is_unpacked(const file_cache *cache, const source_file *file);
bool workbook_read(const file_cache *cache, const source_file *file, workbook *out, failure *why);
/* The CSV file of a sheet. The caller frees it. */
char *workbook_sheet_path(const file_cache *cache, const source_file *file, size_t index);
