#include "executor/files/cache.h"
#include "common/file.h"
#include "common/settings.h"
#include "common/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Raise it when the same file would be parsed to another table. */
enum { PARSER_VERSION = 4 };
enum { UNUSED_AFTER_S = 7 * 24 * 3600, LOCKED_WITHIN_S = 10 };

bool cache_cannot_write(const char *path, failure *why)
{
    return fail(why, KIND_EXECUTION_FAILED, "cannot write %s (the setting file_cache): %s", path,
                strerror(errno));
}

static bool hold_new_folder(const char *parent, const char *prefix, held_folder *out, failure *why)
{
    AUTO_FREE char *path = text_format("%s/%s.XXXXXX", parent, prefix);
    if (!mkdtemp(path))
        return cache_cannot_write(parent, why);
    *out = (held_folder){text_copy(path), open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    return (out->fd >= 0 && flock(out->fd, LOCK_SH) == 0) || cache_cannot_write(path, why);
}

void held_folder_release(held_folder *self)
{
    if (!self->path)
        return;
    folder_remove(self->path);
    memory_close_fd(&self->fd);
    free(self->path);
    self->path = NULL;
}

static bool is_older_than(const char *path, time_t seconds)
{
    struct stat status;
    return lstat(path, &status) == 0 && time(NULL) - status.st_mtime > seconds;
}

static bool is_abandoned(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && is_older_than(path, LOCKED_WITHIN_S) && flock(fd, LOCK_EX | LOCK_NB) == 0;
}

static bool is_current(const file_listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->files.count; i++)
        if (text_equal(listing->files.items[i].version.hex, name))
            return true;
    return false;
}

static text_list names_in(const char *folder)
{
    text_list names = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return names;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (*entry->d_name != '.')
            text_list_add(&names, entry->d_name);
    closedir(entries);
    return names;
}

/* With no listing, which is for another source's folder, every finished entry stays. */
static void sweep_source(const char *folder, const file_listing *listing)
{
    AUTO_TEXTS text_list names = names_in(folder);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s/%s", folder, names.items[i]);
        bool is_held = strchr(names.items[i], '.');
        if (is_held ? is_abandoned(path) : listing && !is_current(listing, names.items[i]))
            folder_remove(path);
    }
}

/* The setting may name a folder that holds other things too. */
static bool is_source_folder(const char *name)
{
    size_t size = sizeof(digest) - 1;
    return strlen(name) == size && strspn(name, "0123456789abcdef") == size;
}

/* A source's folder changes whenever one of its readers starts, and a reader that is in use makes
 * again what it misses. */
static void sweep_others(const char *root)
{
    AUTO_TEXTS text_list names = names_in(root);
    for (size_t i = 0; i < names.count; i++) {
        if (!is_source_folder(names.items[i]))
            continue;
        AUTO_FREE char *path = text_format("%s/%s", root, names.items[i]);
        if (is_older_than(path, UNUSED_AFTER_S))
            folder_remove(path);
        else
            sweep_source(path, NULL);
    }
}

static digest name_for(const file_listing *listing, const file_options *options)
{
    AUTO_FREE char *facts =
        text_format("%d %d %d %lld %s %s %s", PARSER_VERSION, options->decimal, options->date_order,
                    (long long)options->header_row, options->delimiter ? options->delimiter : "any",
                    options->encoding ? options->encoding : "any", listing->target);
    return digest_of(facts, strlen(facts));
}

bool cache_open(const file_listing *listing, const file_options *options, file_cache *out,
                failure *why)
{
    *out = (file_cache){0};
    const char *given = setting_text("file_cache");
    AUTO_FREE char *wanted = given ? text_copy(given) : settings_home_path("cache/files");
    AUTO_FREE char *root = folder_make(wanted, why) ? realpath(wanted, NULL) : NULL;
    if (!root)
        return cache_cannot_write(wanted, why);
    sweep_others(root);
    out->path = text_format("%s/%s", root, name_for(listing, options).hex);
    if (!folder_make(out->path, why) || !hold_new_folder(out->path, "work", &out->work, why))
        return false;
    sweep_source(out->path, listing);
    return true;
}

void cache_release(file_cache *self)
{
    held_folder_release(&self->work);
    free(self->path);
    self->path = NULL;
}

char *cache_entry_path(const file_cache *self, const source_file *file)
{
    return text_format("%s/%s", self->path, file->version.hex);
}

bool cache_has(const file_cache *self, const source_file *file)
{
    AUTO_FREE char *path = cache_entry_path(self, file);
    return access(path, F_OK) == 0;
}

bool cache_begin_entry(const file_cache *self, const source_file *file, held_folder *out,
                       failure *why)
{
    return hold_new_folder(self->path, file->version.hex, out, why);
}

/* After a crash, an entry must be whole or absent. */
static bool sync_files(const char *folder, failure *why)
{
    AUTO_TEXTS text_list names = names_in(folder);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s/%s", folder, names.items[i]);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        if (fd < 0 || fsync(fd) != 0)
            return cache_cannot_write(path, why);
    }
    return true;
}

bool cache_publish(const file_cache *self, const source_file *file, held_folder *made, failure *why)
{
    AUTO_FREE char *path = cache_entry_path(self, file);
    return sync_files(made->path, why) && (rename(made->path, path) == 0 || errno == ENOTEMPTY ||
                                           errno == EEXIST || cache_cannot_write(path, why));
}
