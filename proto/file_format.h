/* The files that the dialect duckdb reads, by the ends of their names. */
#pragma once

typedef enum {
    FILE_NONE,
    FILE_DELIMITED,
    FILE_JSON,
    FILE_PARQUET,
    FILE_WORKBOOK,
    FILE_DATABASE,
    FILE_OTHER_WORKBOOK, /* known only so that it gets OTHER_WORKBOOK_ADVICE */
} file_format;

#define FILE_FORMAT_TITLES "CSV, TSV, Parquet, JSON Lines, xlsx or DuckDB"
#define OTHER_WORKBOOK_ADVICE "askq reads a workbook only as xlsx, so save it as xlsx or CSV"

file_format file_format_of(const char *path);

/* Where uploaded files are, in a folder for each tenant. The caller frees it. */
char *uploads_path(void);
