/* The tables of a text file or a workbook, which are parsed once and then kept as Parquet. */
#pragma once
#include "executor/files/cache.h"
#include "executor/files/parsing.h"

typedef struct {
    char *sheet; /* NULL unless it is a workbook's */
    remark_list remarks;
} parsed_table;

typedef struct {
    LIST_OF(parsed_table) tables;
} parsed_file;

void parsed_file_release(parsed_file *self);
#define AUTO_PARSED __attribute__((cleanup(parsed_file_release)))

bool file_needs_parsing(const source_file *file);
/* From the cache, or else by parsing, with the first four members of `means`. A workbook must be in
 * the cache or unpacked. */
bool parsed_file_get(const file_cache *cache, const source_file *file, parse_job means,
                     parsed_file *out, failure *why);
/* The Parquet file of a table that is not refused. The caller frees it. */
char *parsed_table_path(const file_cache *cache, const source_file *file, size_t index);
