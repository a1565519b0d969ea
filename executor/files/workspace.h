/* A reader's DuckDB, set up for one version of a source's files. */
#pragma once
#include "executor/files/cache.h"
#include "executor/files/tables.h"
#include "executor/source/driver.h"
#include <iconv.h>

typedef struct {
    const source_config *config;
    access_rules *rules;
    iconv_t decoder;
    file_listing listing;
    file_cache cache;
    duck_engine *engine;
    bool is_locked;
    bool is_loaded;
    table_list tables;
} workspace;

/* Does all that a jail would forbid, and reads none of the files in this process. Borrows `config`.
 * NULL on failure. */
workspace *workspace_open(const source_config *config, source_call *call, failure *why);
void workspace_close(workspace **self);
void workspace_allow_files(const workspace *self, file_jail *jail);

/* Whether the files have changed, or what was parsed from them has gone. It must then be replaced.
 */
bool workspace_is_stale(const workspace *self);
/* Whether a file that queries read directly has changed. */
bool workspace_was_overwritten(const workspace *self);
/* Makes the tables ready for an order, which may take parsing their files. */
bool workspace_load(workspace *self, source_call *call, failure *why);
/* Whether it is a DuckDB file that loading attaches. */
bool workspace_is_attached(const workspace *self, const source_file *file);
/* After the order. */
void workspace_rest(workspace *self);
