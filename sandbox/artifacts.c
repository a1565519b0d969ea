#include "sandbox/artifacts.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

/* Where askq_runner/deletion.py puts what the block deletes. */
#define DELETED_FOLDER ".deleted/"

enum { STEM_MAX_BYTES = 80, NAMED_LEFT_OUT_MAX = 5 };

typedef struct {
    const char *extension;
    const char *media_type;
    const char *signature; /* how the file must start */
} file_type;

/* Nothing that runs code when it is opened in the usual way, such as a pickle or a page. */
static const file_type FILE_TYPES[] = {
    {".png", "image/png", "\x89PNG\r\n\x1a\n"},
    {".jpg", "image/jpeg", "\xff\xd8\xff"},
    {".jpeg", "image/jpeg", "\xff\xd8\xff"},
    {".svg", "image/svg+xml", ""},
    {".pdf", "application/pdf", "%PDF-"},
    {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "PK\x03\x04"},
    {".csv", "text/csv", ""},
    {".tsv", "text/tab-separated-values", ""},
    {".json", "application/json", ""},
    {".txt", "text/plain", ""},
    {".md", "text/markdown", ""},
};

typedef struct {
    char *path;
    char *stem;
    const file_type *type;
    bytes *content;
} artifact;

typedef struct {
    const block_limits *limits;
    artifact *found;
    size_t count;
    size_t bytes;
    buffer left_out;
    size_t left_out_count;
} collection;

static void collection_release(collection *self)
{
    for (size_t i = 0; i < self->count; i++) {
        free(self->found[i].path);
        free(self->found[i].stem);
        bytes_release(&self->found[i].content);
    }
    free(self->found);
    buffer_release(&self->left_out);
}

static const file_type *type_of(const char *name)
{
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < COUNT_OF(FILE_TYPES); i++)
        if (strcasecmp(extension, FILE_TYPES[i].extension) == 0)
            return &FILE_TYPES[i];
    return NULL;
}

static bool is_letter_or_digit(utf8proc_int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

/* A name that is harmless in a path, a URL, a header and a shell. The caller frees it. */
static char *safe_name(const char *name, size_t size)
{
    buffer safe = {0};
    for (size_t at = 0; at < size && safe.size < STEM_MAX_BYTES;) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t width = utf8proc_iterate((const utf8proc_uint8_t *)name + at,
                                                  (utf8proc_ssize_t)(size - at), &character);
        bool joins = at > 0 && (character == '-' || (character == '.' && name[at + 1] != '.'));
        if (width > 0 && (joins || is_letter_or_digit(character)))
            buffer_append(&safe, name + at, (size_t)width);
        else
            buffer_append_char(&safe, '_');
        at += width > 0 ? (size_t)width : 1;
    }
    if (safe.size == 0)
        buffer_append_char(&safe, '_');
    return buffer_take(&safe);
}

/* NULL unless it is a regular file that starts as its type must. */
static bytes *read_content(const scratch_entry *entry, const file_type *type)
{
    if (!S_ISREG(entry->status.st_mode) || entry->status.st_nlink != 1)
        return NULL;
    AUTO_CLOSE int fd =
        openat(entry->folder_fd, entry->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    size_t size = (size_t)entry->status.st_size;
    AUTO_FREE char *content = memory_new(size + 1, 1);
    if (fd < 0 || read(fd, content, size) != (ssize_t)size ||
        !text_starts_with(content, type->signature))
        return NULL;
    return bytes_copy(content, size);
}

static void leave_out(collection *self, const char *name)
{
    AUTO_FREE char *shown = safe_name(name, strlen(name));
    if (self->left_out_count++ < NAMED_LEFT_OUT_MAX)
        buffer_printf(&self->left_out, "%s%s", self->left_out.size ? ", " : "", shown);
}

static bool check_room(const collection *self, const scratch_entry *entry, failure *why)
{
    const block_limits *limits = self->limits;
    size_t size = (size_t)entry->status.st_size;
    AUTO_FREE char *shown = safe_name(entry->name, strlen(entry->name));
    if (self->count == limits->artifact_count)
        return fail(why, KIND_SANDBOX_FAILED,
                    "the block made more than %zu charts and files (setting sandbox_artifacts). "
                    "Make fewer, or draw several plots in one figure",
                    limits->artifact_count);
    if (size > limits->artifact_bytes)
        return fail(why, KIND_SANDBOX_FAILED,
                    "the artifact %s is larger than %zu MiB (setting sandbox_artifact_mb). "
                    "Write fewer rows or a smaller image",
                    shown, limits->artifact_bytes / MIB);
    /* The folder was measured, but the block may have written since. */
    if (self->bytes + size > limits->folder_bytes)
        return fail(why, KIND_SANDBOX_FAILED, "the block's files grew after it had finished");
    return true;
}

static bool collect_entry(const scratch_entry *entry, void *context, failure *why)
{
    collection *self = context;
    if (S_ISDIR(entry->status.st_mode) || text_starts_with(entry->path, DELETED_FOLDER))
        return true;
    const file_type *type = type_of(entry->name);
    if (type && !check_room(self, entry, why))
        return false;
    bytes *content = type ? read_content(entry, type) : NULL;
    if (!content) {
        leave_out(self, entry->name);
        return true;
    }
    self->bytes += bytes_size(content);
    self->found = memory_resize(self->found, self->count + 1, sizeof(artifact));
    self->found[self->count++] = (artifact){
        .path = text_copy(entry->path),
        .stem = safe_name(entry->name, strlen(entry->name) - strlen(type->extension)),
        .type = type,
        .content = content,
    };
    return true;
}

static int compare_paths(const void *left, const void *right)
{
    return strverscmp(((const artifact *)left)->path, ((const artifact *)right)->path);
}

static bool is_listed(const json_t *listed, const char *name)
{
    for (size_t i = 0; i < json_array_size(listed); i++)
        if (text_equal(field_text(json_array_get(listed, i), "name"), name))
            return true;
    return false;
}

static void list_artifact(json_t *listed, const artifact *file)
{
    AUTO_FREE char *name = text_format("%s%s", file->stem, file->type->extension);
    for (int copy = 2; is_listed(listed, name); copy++) {
        free(name);
        name = text_format("%s-%d%s", file->stem, copy, file->type->extension);
    }
    json_array_append_new(listed,
                          json_pack("{ssss}", "name", name, "media_type", file->type->media_type));
}

bool artifacts_collect(const scratch *folders, const char *folder, const block_limits *limits,
                       message *done, failure *why)
{
    __attribute__((cleanup(collection_release))) collection files = {.limits = limits};
    if (!scratch_walk(folders, folder, collect_entry, &files, why))
        return false;
    if (files.count > 1)
        qsort(files.found, files.count, sizeof(artifact), compare_paths);
    json_t *listed = json_array();
    for (size_t i = 0; i < files.count; i++) {
        list_artifact(listed, &files.found[i]);
        message_add_part(done, files.found[i].content);
    }
    json_object_set_new(done->head, "artifacts", listed);
    if (files.left_out_count)
        json_array_append_new(
            field(done->head, "warnings"),
            notice_new("file_left_out",
                       "only PNG, JPEG, SVG, PDF, CSV, TSV, JSON and text files are kept, not %s%s",
                       buffer_text(&files.left_out),
                       files.left_out_count > NAMED_LEFT_OUT_MAX ? " and others" : ""));
    return true;
}
