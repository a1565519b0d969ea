#include "executor/files/listing.h"
#include "common/clock.h"
#include "common/text.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* How long a stamp may stand still while its file changes, on a file system that keeps fractions of
 * a second and on one that does not. */
enum { FINE_TICK_US = 20000, COARSE_TICK_US = 2000000, NS_PER_S = 1000000000 };

bool path_is_for_duckdb(const char *path)
{
    enum { MAGIC_OFFSET = 8 };
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char magic[4];
    return fd >= 0 && pread(fd, magic, sizeof magic, MAGIC_OFFSET) == sizeof magic &&
           memcmp(magic, "DUCK", sizeof magic) == 0;
}

static void add_file(file_listing *self, const char *path, file_format format)
{
    source_file *file = LIST_ADD(&self->files);
    file->path = text_copy(path);
    file->name = strrchr(file->path, '/') + 1;
    const char *dot = strrchr(file->name, '.');
    file->stem = text_copy_size(file->name, dot && dot > file->name ? (size_t)(dot - file->name)
                                                                    : strlen(file->name));
    file->format = format;
    file->stamp = file_stamp_of(path);
    if (format == FILE_DATABASE) {
        file->log_path = text_format("%s.wal", path);
        file->log_stamp = file_stamp_of(file->log_path);
    }
    AUTO_BUFFER buffer facts = {0};
    buffer_append_text(&facts, path);
    buffer_append(&facts, &file->stamp, sizeof file->stamp);
    buffer_append(&facts, &file->log_stamp, sizeof file->log_stamp);
    file->version = digest_of(facts.data, facts.size);
}

static void add_entry(file_listing *self, const char *name)
{
    /* Excel marks an open workbook with a file that starts with ~$. */
    if (*name == '.' || text_starts_with(name, "~$"))
        return;
    AUTO_FREE char *path = text_format("%s/%s", self->target, name);
    file_format format = file_format_of(name);
    struct stat status;
    if (lstat(path, &status) != 0 || (format == FILE_NONE && !S_ISDIR(status.st_mode)))
        return;
    const char *reason = NULL;
    if (S_ISDIR(status.st_mode))
        reason = "it is a folder, which can be added as a source of its own";
    else if (!S_ISREG(status.st_mode))
        reason = "it is a link, or otherwise no plain file";
    else if (format == FILE_OTHER_WORKBOOK)
        reason = OTHER_WORKBOOK_ADVICE;
    else if (!text_is_utf8(name, strlen(name)))
        reason = "its name is not UTF-8";
    if (reason)
        *LIST_ADD(&self->passed_over) = text_format("%s is left out: %s", name, reason);
    else
        add_file(self, path, format);
}

static bool cannot_open(const char *path, failure *why)
{
    return fail(why, KIND_EXECUTION_FAILED, "cannot open %s: %s", path, strerror(errno));
}

static bool read_folder(file_listing *self, failure *why)
{
    struct dirent **entries;
    int count = scandir(self->target, &entries, NULL, alphasort);
    if (count < 0)
        return cannot_open(self->target, why);
    for (int i = 0; i < count; i++) {
        if (self->files.count <= FOLDER_FILES_MAX)
            add_entry(self, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (self->files.count > FOLDER_FILES_MAX)
        return fail(why, KIND_EXECUTION_FAILED, "%s has more than %d files of tables", self->target,
                    FOLDER_FILES_MAX);
    return self->files.count > 0 ||
           fail(why, KIND_EXECUTION_FAILED, "the folder %s holds no " FILE_FORMAT_TITLES " file",
                self->target);
}

static bool read_file(file_listing *self, failure *why)
{
    file_format format = file_format_of(self->target);
    if (format == FILE_OTHER_WORKBOOK)
        return fail(why, KIND_EXECUTION_FAILED, "%s cannot be read: " OTHER_WORKBOOK_ADVICE,
                    self->target);
    add_file(self, self->target, format == FILE_NONE ? FILE_DATABASE : format);
    return true;
}

static int64_t unsettled_us(file_stamp stamp)
{
    int64_t tick_us = stamp.changed_ns % NS_PER_S ? FINE_TICK_US : COARSE_TICK_US;
    return MIN(tick_us, stamp.changed_ns / 1000 + tick_us - clock_wall_us());
}

static void wait_for(int64_t us)
{
    if (us > 0)
        usleep((useconds_t)us);
}

static void settle(file_listing *self)
{
    AUTO_BUFFER buffer versions = {0};
    int64_t wait_us = 0;
    for (size_t i = 0; i < self->files.count; i++) {
        buffer_append_text(&versions, self->files.items[i].version.hex);
        wait_us = MAX(wait_us, unsettled_us(self->files.items[i].stamp));
    }
    self->version = digest_of(versions.data, versions.size);
    wait_for(wait_us);
}

bool listing_read(const char *target, file_listing *out, failure *why)
{
    *out = (file_listing){.target = target, .stamp = file_stamp_of(target)};
    struct stat status;
    if (lstat(target, &status) != 0 || access(target, R_OK) != 0)
        return cannot_open(target, why);
    /* The path was resolved, and checked against the tenant's folders, when it was added. */
    AUTO_FREE char *real = realpath(target, NULL);
    if (!text_equal(real, target))
        return fail(why, KIND_EXECUTION_FAILED, "cannot open %s: it now leads through a link",
                    target);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return fail(why, KIND_EXECUTION_FAILED, "%s is neither a file nor a folder", target);
    wait_for(unsettled_us(out->stamp));
    if (!(S_ISDIR(status.st_mode) ? read_folder(out, why) : read_file(out, why)))
        return false;
    settle(out);
    return true;
}

void listing_release(file_listing *self)
{
    for (size_t i = 0; i < self->files.count; i++) {
        free(self->files.items[i].path);
        free(self->files.items[i].stem);
        free(self->files.items[i].log_path);
    }
    free(self->files.items);
    text_list_release(&self->passed_over);
    *self = (file_listing){0};
}

bool source_file_has_changed(const source_file *self)
{
    return !file_stamp_equal(self->stamp, file_stamp_of(self->path)) ||
           (self->log_path && !file_stamp_equal(self->log_stamp, file_stamp_of(self->log_path)));
}

bool listing_has_changed(const file_listing *self)
{
    for (size_t i = 0; i < self->files.count; i++)
        if (source_file_has_changed(&self->files.items[i]))
            return true;
    return !file_stamp_equal(self->stamp, file_stamp_of(self->target));
}

bool listing_was_overwritten(const char *path, failure *why)
{
    fail(why, KIND_EXECUTION_FAILED, "%s changed while it was read", path);
    return failure_explain(why, CAUSE_BUSY, NULL);
}
