#include "gateway/api/uploads.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/json.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/settings.h"
#include "common/text.h"
#include "gateway/api/input.h"
#include "gateway/api/relay.h"
#include "proto/file_format.h"
#include "proto/upload_folder.h"
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FILE_NAME_MAX_BYTES = 200 };

typedef struct {
    const char *file_name;
    json_t *options;
    char *tenant;
    char *folder;
    bool is_new;    /* the source, and so the folder */
    char *part;     /* the body as it arrives. Executors pass over names that start with a dot */
    int fd;         /* of that */
    char *path;     /* set once the file is in place */
    char *previous; /* a link to what it replaced, until the source has been read */
} upload;

/* A client that leaves once the file is in place does not stop the broker, so the file stays. */
static void upload_release(void *state)
{
    upload *self = state;
    memory_close_fd(&self->fd);
    if (self->part)
        unlink(self->part);
    if (self->previous)
        unlink(self->previous);
    if (self->is_new)
        rmdir(self->folder);
    json_decref(self->options);
    free(self->tenant);
    free(self->folder);
    free(self->part);
    free(self->path);
    free(self->previous);
    free(self);
}

static void cannot_store(exchange *http)
{
    const char *reason = strerror(errno);
    log_write(LEVEL_ERROR, NULL, "cannot store an upload (the setting uploads): %s", reason);
    exchange_respond(http,
                     response_error(MHD_HTTP_INSUFFICIENT_STORAGE, KIND_OVERLOADED,
                                    "the file cannot be stored (the setting uploads): %s", reason));
}

static void on_read(exchange *http, const message *reply)
{
    const upload *self = exchange_attached(http);
    failure why;
    if (reply_accepted(reply, &why)) {
        (self->is_new ? relay_created : relay_changed)(http, reply);
        return;
    }
    /* With no answer from the broker, the source may have been made all the same. */
    bool is_refused = !failure_is(&why, KIND_NO_BROKER);
    if (is_refused && (!self->previous || rename(self->previous, self->path) != 0))
        unlink(self->path);
    exchange_fail(http, &why);
}

static bool put_in_place(upload *self)
{
    self->path = text_format("%s/%s", self->folder, self->file_name);
    self->previous = text_format("%s.previous", self->part);
    if (link(self->path, self->previous) != 0 && errno != ENOENT)
        return false;
    return fdatasync(self->fd) == 0 && rename(self->part, self->path) == 0;
}

static void on_body(exchange *http)
{
    upload *self = exchange_attached(http);
    if (!put_in_place(self)) {
        cannot_store(http);
        return;
    }
    bool has_options = json_object_size(self->options) > 0;
    const char *change = has_options ? "source.set" : "source.refresh";
    message *request = input_request(http, self->is_new ? "source.add" : change, "name");
    if (self->is_new)
        field_set_text(request->head, "target", self->folder);
    if (has_options)
        field_set(request->head, "options", self->options);
    exchange_try(http, &request, on_read);
}

static bool make_folder(const exchange *http, upload *self)
{
    failure ignored;
    AUTO_FREE char *given = uploads_path();
    AUTO_FREE char *root = folder_make(given, &ignored) ? realpath(given, NULL) : NULL;
    if (!root)
        return false;
    self->folder = upload_folder_draw(root, self->tenant, exchange_argument(http));
    self->is_new = true;
    return folder_make(self->folder, &ignored);
}

static void receive_body(exchange *http, upload *self)
{
    self->part = text_format("%s/.%.16s", self->folder, digest_random().hex);
    self->fd = open(self->part, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (self->fd < 0)
        cannot_store(http);
    else
        exchange_receive_file(http, self->fd, on_body);
}

static void on_listed(exchange *http, const message *reply)
{
    upload *self = exchange_attached(http);
    const json_t *existing = NULL;
    size_t index;
    json_t *each;
    json_array_foreach (field(reply->head, "sources"), index, each)
        if (text_equal(field_text(each, "name"), exchange_argument(http)))
            existing = each;
    const char *target = field_text(existing, "target");
    if (existing && !(upload_folder_is_of(target, self->tenant, exchange_argument(http)) &&
                      upload_folder_is_here(target))) {
        exchange_respond(http, response_error(MHD_HTTP_BAD_REQUEST, KIND_INVALID_REQUEST,
                                              "a database of this name exists, and was not made by "
                                              "an upload: choose another name"));
        return;
    }
    self->folder = text_copy(target);
    if (existing || make_folder(http, self))
        receive_body(http, self);
    else
        cannot_store(http);
}

static bool check_file_name(const char *name, failure *why)
{
    bool is_plain = *name != '.' && !text_starts_with(name, "~$") &&
                    strlen(name) <= FILE_NAME_MAX_BYTES && text_is_utf8(name, strlen(name));
    for (const char *at = name; *at; at++)
        is_plain &= !iscntrl((unsigned char)*at);
    if (!is_plain)
        return fail(why, KIND_INVALID_REQUEST,
                    "a file's name is at most %d bytes of UTF-8, with no control character, and "
                    "does not begin with . or ~$",
                    FILE_NAME_MAX_BYTES);
    if (file_format_of(name) == FILE_OTHER_WORKBOOK)
        return fail(why, KIND_INVALID_REQUEST, OTHER_WORKBOOK_ADVICE);
    return file_format_of(name) != FILE_NONE ||
           fail(why, KIND_INVALID_REQUEST,
                "the name must end as that of a " FILE_FORMAT_TITLES " file does, such as .csv");
}

/* A misspelt option would leave a file open that was meant to be hidden. */
static bool read_options(const exchange *http, upload *self, failure *why)
{
    const char *text = exchange_query(http, "options");
    if (exchange_query_count(http) > (size_t) !!text + !!exchange_query(http, "tenant"))
        return fail(why, KIND_INVALID_REQUEST, "the query may have only `options` and `tenant`");
    self->options = json_loads(text ? text : "{}", JSON_REJECT_DUPLICATES, NULL);
    return json_is_object(self->options) ||
           fail(why, KIND_INVALID_REQUEST, "`options` must be a JSON object");
}

static void on_identified(exchange *http, const message *reply)
{
    upload *self = exchange_attached(http);
    self->tenant = text_copy(field_text(reply->head, "tenant"));
    failure why;
    if (!field_flag(reply->head, "admin") || !self->tenant) {
        fail(&why, KIND_UNAUTHORIZED, "only an admin may upload a file");
    } else if (check_file_name(self->file_name, &why) && read_options(http, self, &why)) {
        message *request = message_new("source.list");
        input_copy_query(http, request, "tenant");
        exchange_call(http, &request, on_listed);
        return;
    }
    exchange_fail(http, &why);
}

void uploads_put_file(exchange *http)
{
    upload *self = NEW(upload);
    *self = (upload){.file_name = strrchr(exchange_path(http), '/') + 1, .fd = -1};
    exchange_attach(http, self, upload_release);
    message *request = message_new("whoami");
    input_copy_query(http, request, "tenant");
    exchange_call(http, &request, on_identified);
}

void uploads_delete_unused(exchange *http, const message *reply)
{
    size_t index;
    json_t *each;
    json_array_foreach (field(reply->head, "unused_uploads"), index, each) {
        const char *folder = json_string_value(each);
        if (folder && !upload_folder_remove(folder))
            log_write(LEVEL_ERROR, NULL, "cannot delete the unused uploads in %s", folder);
    }
    relay_nothing(http, reply);
}

static void on_admitted(exchange *http, const message *reply)
{
    (void)reply;
    json_auto_t *limits = json_pack("{sI}", "upload_mb", (json_int_t)setting_integer("upload_mb"));
    exchange_respond(http, response_json(MHD_HTTP_OK, limits));
}

void uploads_tell_limit(exchange *http)
{
    message *request = message_new("whoami");
    exchange_call(http, &request, on_admitted);
}
