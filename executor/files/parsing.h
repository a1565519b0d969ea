/* What the parsers of text share. Each turns one file into one Parquet file. A fault of the file is
 * no failure: it becomes a refusal among the remarks, which is kept as a table would be. */
#pragma once
#include "executor/files/engine.h"
#include "executor/files/sheet/remarks.h"
#include "proto/source.h"
#include <iconv.h>

typedef struct {
    duck_engine *engine;
    source_call *call;
    const file_options *options;
    iconv_t decoder; /* for the option `encoding`, or NULL */
    bool is_workbook;

    const char *input;
    const char *scratch; /* a folder */
    const char *output;
    remark_list *remarks;
} parse_job;

bool parse_delimited(const parse_job *job, failure *why);
bool parse_json_lines(const parse_job *job, failure *why);
