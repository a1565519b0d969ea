#include "executor/files/workspace.h"
#include "common/text.h"
#include "executor/files/attached.h"
#include "executor/files/parsed.h"
#include "executor/files/workbook.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

/* iconv loads a module for the encoding, which a jail would forbid. */
static bool open_decoder(workspace *self, failure *why)
{
    const char *encoding = self->config->options->files.encoding;
    if (!encoding)
        return true;
    /* After a slash, iconv takes orders to drop what it cannot read. */
    iconv_t opened = iconv_open("UTF-8", *encoding && !strchr(encoding, '/') ? encoding : "?");
    if ((intptr_t)opened == -1)
        return fail(why, KIND_INVALID_REQUEST,
                    "'%s' is not an encoding: give a name such as windows-1252 or utf-16",
                    encoding);
    self->decoder = opened;
    return true;
}

static bool check_delimiter(const char *delimiter, failure *why)
{
    return !delimiter || text_equal(delimiter, "tab") ||
           (strlen(delimiter) == 1 && strchr("\t !#$%&*+,/:;=@^|~", *delimiter)) ||
           fail(why, KIND_INVALID_REQUEST,
                "the delimiter must be one mark, such as ; or |, or the word tab");
}

static char *link_path_of(const workspace *self, const source_file *file)
{
    return text_format("%s/%s.parquet", self->cache.work.path, file->version.hex);
}

static bool prepare_file(const workspace *self, const source_file *file, source_call *call,
                         failure *why)
{
    if (file->format == FILE_WORKBOOK && !cache_has(&self->cache, file))
        return workbook_unpack(&self->cache, file, call, why);
    if (file->format != FILE_PARQUET)
        return true;
    /* DuckDB would take the brackets of `sales[1].parquet` for a pattern. */
    AUTO_FREE char *link_path = link_path_of(self, file);
    return symlink(file->path, link_path) == 0 || cache_cannot_write(link_path, why);
}

static bool tell_of_slow_parsing(const source_file *file, failure *why)
{
    return failure_is(why, KIND_EXECUTION_TIMEOUT) &&
           failure_reword(
               why, KIND_EXECUTION_TIMEOUT,
               "time ran out while %s was parsed, which is done once after each change: "
               "`askq db refresh` does it within the setting schema_timeout, and Parquet "
               "needs none",
               file->name);
}

static bool set_up(workspace *self, source_call *call, failure *why)
{
    const source_options *options = self->config->options;
    self->rules = access_new(options, why);
    if (!self->rules || !check_delimiter(options->files.delimiter, why) ||
        !open_decoder(self, why) || !listing_read(self->config->target, &self->listing, why) ||
        !cache_open(&self->listing, &options->files, &self->cache, why))
        return false;
    for (size_t i = 0; i < self->listing.files.count; i++)
        if (!prepare_file(self, &self->listing.files.items[i], call, why))
            return tell_of_slow_parsing(&self->listing.files.items[i], why);
    self->engine = engine_open(why);
    return self->engine != NULL;
}

workspace *workspace_open(const source_config *config, source_call *call, failure *why)
{
    workspace *self = NEW(workspace);
    self->config = config;
    if (!set_up(self, call, why))
        workspace_close(&self);
    return self;
}

void workspace_close(workspace **self)
{
    workspace *closed = *self;
    *self = NULL;
    if (!closed)
        return;
    tables_release(&closed->tables);
    engine_close(&closed->engine);
    cache_release(&closed->cache);
    listing_release(&closed->listing);
    if (closed->decoder)
        iconv_close(closed->decoder);
    access_destroy(&closed->rules);
    free(closed);
}

static text_list paths_of(const workspace *self, bool with_parsed)
{
    text_list paths = {0};
    for (size_t i = 0; i < self->listing.files.count; i++) {
        const source_file *file = &self->listing.files.items[i];
        if (with_parsed || !file_needs_parsing(file))
            text_list_add(&paths, file->path);
        if (file->log_path)
            text_list_add(&paths, file->log_path);
    }
    return paths;
}

void workspace_allow_files(const workspace *self, file_jail *jail)
{
    jail->needs = NEEDS_THREADS;
    AUTO_TEXTS text_list paths = paths_of(self, true);
    for (size_t i = 0; i < paths.count; i++)
        file_jail_allow_file(jail, paths.items[i], PATHS_READ);
    file_jail_allow_folder(jail, self->cache.path, PATHS_WRITE);
}

bool workspace_is_stale(const workspace *self)
{
    if (listing_has_changed(&self->listing) || access(self->cache.work.path, F_OK) != 0)
        return true;
    for (size_t i = 0; i < self->listing.files.count; i++) {
        const source_file *file = &self->listing.files.items[i];
        bool needs_entry = self->is_loaded ? file_needs_parsing(file)
                                           : file->format == FILE_WORKBOOK &&
                                                 !workbook_is_unpacked(&self->cache, file);
        if (needs_entry && !cache_has(&self->cache, file))
            return true;
    }
    return false;
}

bool workspace_was_overwritten(const workspace *self)
{
    for (size_t i = 0; i < self->listing.files.count; i++) {
        const source_file *file = &self->listing.files.items[i];
        if (!file_needs_parsing(file) && source_file_has_changed(file))
            return true;
    }
    return false;
}

static bool lock_engine(workspace *self, source_call *call, failure *why)
{
    const char *zone = self->config->options->timezone;
    AUTO_FREE char *spill = text_format("%s/spill", self->cache.work.path);
    AUTO_TEXTS text_list paths = paths_of(self, false);
    engine_bounds bounds = {zone ? zone : "UTC", self->cache.path, spill, paths};
    self->is_locked = engine_lock(self->engine, call, &bounds, why);
    return self->is_locked;
}

static char *parquet_reader(const char *path)
{
    AUTO_FREE char *quoted = duck_quote_text(path);
    return text_format("read_parquet(%s, hive_partitioning = false)", quoted);
}

static bool add_parsed(workspace *self, const source_file *file, source_call *call, failure *why)
{
    parse_job means = {self->engine, call, &self->config->options->files, .decoder = self->decoder};
    AUTO_PARSED parsed_file parsed = {0};
    if (!parsed_file_get(&self->cache, file, means, &parsed, why))
        return tell_of_slow_parsing(file, why);
    for (size_t i = 0; i < parsed.tables.count; i++) {
        parsed_table *each = &parsed.tables.items[i];
        file_table *added =
            tables_add(&self->tables, file, DEFAULT_SCHEMA, each->sheet ? each->sheet : file->stem);
        AUTO_FREE char *path = parsed_table_path(&self->cache, file, i);
        added->from = remarks_refuse_table(&each->remarks) ? NULL : parquet_reader(path);
        added->remarks = each->remarks;
        each->remarks = (remark_list){0};
    }
    return true;
}

static void add_refused(workspace *self, const source_file *file, const char *reason)
{
    file_table *added = tables_add(&self->tables, file, DEFAULT_SCHEMA, file->stem);
    remark_add(&added->remarks, REMARK_REFUSED, NULL, "%s", reason);
}

static bool add_database(workspace *self, const source_file *file, source_call *call, failure *why)
{
    if (attach_file(self->engine, call, file, why))
        return attached_list_tables(self->engine, call, file, access_restricts(self->rules),
                                    &self->tables, why);
    if (why->cause == CAUSE_LOCKED || !failure_is(why, KIND_EXECUTION_FAILED))
        return false;
    add_refused(self, file, why->message);
    return true;
}

static bool add_tables(workspace *self, const source_file *file, source_call *call, failure *why)
{
    if (file->format == FILE_DATABASE)
        return add_database(self, file, call, why);
    if (file_needs_parsing(file))
        return add_parsed(self, file, call, why);
    AUTO_FREE char *link_path = link_path_of(self, file);
    tables_add(&self->tables, file, DEFAULT_SCHEMA, file->stem)->from = parquet_reader(link_path);
    return true;
}

bool workspace_is_attached(const workspace *self, const source_file *file)
{
    for (size_t i = 0; file->format == FILE_DATABASE && i < self->tables.count; i++)
        if (self->tables.items[i].file == file && self->tables.items[i].from)
            return true;
    return false;
}

static bool attach_again(workspace *self, source_call *call, failure *why)
{
    for (size_t i = 0; i < self->listing.files.count; i++) {
        const source_file *file = &self->listing.files.items[i];
        if (workspace_is_attached(self, file) && !attach_file(self->engine, call, file, why))
            return false;
    }
    return true;
}

bool workspace_load(workspace *self, source_call *call, failure *why)
{
    if (self->is_loaded)
        return attach_again(self, call, why);
    if (!self->is_locked && !lock_engine(self, call, why))
        return false;
    tables_release(&self->tables);
    for (size_t i = 0; i < self->listing.files.count; i++)
        if (!add_tables(self, &self->listing.files.items[i], call, why))
            return false;
    self->is_loaded = tables_publish(&self->tables, self->engine, call, self->rules, why);
    return self->is_loaded;
}

void workspace_rest(workspace *self)
{
    for (size_t i = 0; self->is_locked && i < self->listing.files.count; i++)
        if (self->listing.files.items[i].format == FILE_DATABASE)
            detach_file(self->engine, &self->listing.files.items[i]);
}
